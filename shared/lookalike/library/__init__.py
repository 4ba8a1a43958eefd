"""The use cases, as plain functions on a collection.

Each rule about images, files, folders and tags has its one home here. The API, the workers, the
command and the page only call it.
"""

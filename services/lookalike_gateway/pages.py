"""The pages of the web app."""

from flask import Blueprint

blueprint = Blueprint("pages", __name__)

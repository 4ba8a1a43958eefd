from tests.support.pictures import scene


def prepare(folder):
    colours = {"photos/chair": "red", "photos/shirt": "blue", "photos/lamp": "green"}
    for seed, (name, colour) in enumerate((colours | {"new/chair": "red"}).items()):
        (folder / name).parent.mkdir(exist_ok=True)
        scene(seed, colour).save(folder / f"{name}.jpg")
    room = scene(9, "green", (640, 480))
    room.paste(scene(1, "blue"), (300, 200))
    room.save(folder / "living-room.jpg")


def check(client, folder):
    shop = client.collection("shop")
    files = {file.key: file.attributes for image in shop.export() for file in image.files}
    assert files.keys() == {"SKU-1", "SKU-2"}
    assert (files["SKU-1"]["price"], files["SKU-2"]["sizes"]) == (199, ["S", "M", "L"])
    keys = client.keys()
    [key] = [key for key in keys if key.collection == "shop"]
    assert key.storefront.attributes == ["key", "title", "price"]

"""Changes that are sent again because their answer was lost."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.pictures import jpeg


def test_an_upload_sent_again_under_its_key_is_the_same_task(stack, collection):
    def send(key, http=stack.http, part="files"):
        url = f"/api/v1/collections/{collection.name}/images"
        return http.post(url, files={part: jpeg(1)}, headers={"Idempotency-Key": key})

    assert send("one", part="other").status_code == 422  # a refusal is not remembered
    with ThreadPoolExecutor() as threads:
        [task_id] = {answer.json()["task_id"] for answer in threads.map(send, ["one"] * 4)}
    assert [it.outcome for it in stack.client.wait(task_id).items] == ["added"]
    assert send("two").json()["task_id"] != task_id

    issued = stack.client.issue_key("another sender")
    assert send("one", stack.http_with(issued.key)).json()["task_id"] != task_id
    stack.client.revoke_key(issued.id)

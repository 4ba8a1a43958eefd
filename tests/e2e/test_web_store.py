"""The page's list and its patching of elements, against plain references, with seeded changes."""

CHANCE = "const below = (n) => (seed = (seed * 48271) % 2147483647) % n;"

LIST = f"""async (seed) => {{
    {CHANCE}
    const {{ List }} = await import("/static/js/store/list.js");
    let [truth, made] = [[], 0];
    const arrive = (n) => Array.from({{ length: n }}, () => truth.unshift(`${{made++}}`));
    arrive(below(60));
    async function load(offset, k) {{
        return {{ items: truth.slice(offset, offset + k), total: truth.length }};
    }}
    const leave = new AbortController();
    const page = {{ signal: leave.signal, memory: {{}} }};
    const list = new List(page, load, {{ size: 10, keyOf: (it) => it, arrivalOf: Number }});
    leave.abort(); // so that it is read only when asked
    await list.ready;
    const states = [];
    for (let step = 0; step < 60; step++) {{
        const before = list.items;
        const action = ["arrive", "arrive", "leave", "leave", "more", "show"][below(6)];
        if (action === "arrive") arrive(below(45));
        if (action === "leave") truth.splice(below(truth.length + 1), below(40));
        await list[{{ more: "more", show: "showNewer" }}[action] ?? "reload"]();
        const {{ items, newer, total, done }} = list;
        states.push({{ action, truth: [...truth], before, items, newer, total, done }});
    }}
    return states;
}}"""

PATCH = f"""async (seed) => {{
    {CHANCE}
    const {{ h, patch }} = await import("/static/js/dom.js");
    const host = document.body.appendChild(h("ul"));
    const item = ([key, text]) => h("li", {{ key, title: text }}, h("input"), text);
    const states = [];
    for (let step = 0; step < 200; step++) {{
        const keys = [..."abcdefg"].filter(() => below(4)).map((key) => [key, below(9)]);
        keys.sort((one, other) => one[1] - other[1]);
        const wanted = keys.map(([key]) => [key, "xy"[below(3)]]);
        const focused = host.children[below(7)];
        focused?.firstChild.focus();
        patch(host, wanted.map(item));
        states.push({{
            html: host.innerHTML,
            fresh: h("ul", {{}}, wanted.map(item)).innerHTML,
            stays: wanted.some(([key]) => key === focused?.dataset.key),
            hasFocus: Boolean(focused?.contains(document.activeElement)),
        }});
    }}
    return states;
}}"""


def test_a_list_is_a_stretch_of_the_truth_and_holds_back_only_what_is_new(visit, collection):
    page, held_back = visit(collection), 0
    for seed in range(1, 30):
        for state in page.evaluate(LIST, seed * 7919):
            truth, items, newer = state["truth"], state["items"], state["newer"]
            assert items == truth[newer : newer + len(items)], state
            assert not set(truth[:newer]) & set(state["before"]), state
            assert state["total"] == len(truth), state
            assert len(items) >= min(10, len(truth) - newer), state
            assert items or not truth, state
            assert not state["done"] or newer + len(items) == len(truth), state
            if state["action"] == "show":
                assert newer == 0
            elif state["action"] == "arrive" and len(state["before"]) >= 10:
                assert items[: len(state["before"])] == state["before"], state
                held_back += newer > 0
    assert held_back > 100


def test_a_patch_gives_what_building_afresh_would_and_keeps_the_focus(visit, collection):
    for state in visit(collection).evaluate(PATCH, 7919):
        assert state["html"] == state["fresh"]
        assert state["hasFocus"] == state["stays"]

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
    const list = new List(page, load, {{ size: 10, keyOf: (it) => it }});
    leave.abort(); // so that it is read only when asked
    await list.ready;
    const states = [];
    for (let step = 0; step < 60; step++) {{
        const before = list.items.length;
        const action = ["arrive", "leave", "more"][below(3)];
        if (action === "arrive") arrive(below(45));
        if (action === "leave") truth.splice(below(truth.length + 1), below(40));
        if (below(2)) await list.more(); // with offsets that the change has shifted
        await (action === "more" ? list.more() : list.reload());
        const {{ items, total, done }} = list;
        states.push({{ action, truth: [...truth], before, items, total, done }});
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


def test_a_list_is_the_start_of_the_truth_whatever_shifted_it(visit, collection):
    page = visit(collection)
    for seed in range(1, 10):
        for state in page.evaluate(LIST, seed * 7919):
            truth, items = state["truth"], state["items"]
            assert items == truth[: len(items)], state
            assert state["total"] == len(truth), state
            assert len(items) >= min(max(state["before"], 10), len(truth)), state
            assert not state["done"] or items == truth, state


def test_a_patch_gives_what_building_afresh_would_and_keeps_the_focus(visit, collection):
    for state in visit(collection).evaluate(PATCH, 7919):
        assert state["html"] == state["fresh"]
        assert state["hasFocus"] == state["stays"]

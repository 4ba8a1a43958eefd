from lookalike.tagging.adaptive_threshold import annotate

# Counts: sky 4, sea 3, sun 2, boat 1 and gull 0, so the mean over the tags seen is 2.5.
RETRIEVED = [["sky", "sea", "sun"], ["sky", "sea"], ["sky", "sun", "boat"], ["sky", "sea"]]


def test_tags_above_the_mean_count_are_kept():
    assert annotate(RETRIEVED) == [("sky", 1.0), ("sea", 0.75)]


def test_a_count_equal_to_the_mean_is_not_enough():
    assert annotate([["a", "b", "c"], ["a", "b"], ["a"]]) == [("a", 1.0)]
    assert annotate([["a", "b"], ["a", "b"]]) == []


def test_untagged_results_are_unknown_and_lower_no_confidence():
    assert annotate([*RETRIEVED, [], []]) == annotate(RETRIEVED)
    assert annotate([[], []]) == annotate([]) == []


def test_top_replaces_the_threshold():
    assert [tag for tag, _ in annotate(RETRIEVED, top=3)] == ["sky", "sea", "sun"]
    assert len(annotate(RETRIEVED, top=9)) == 4


def test_a_tie_goes_to_the_nearer_image():
    assert annotate([["z"], ["a"]], top=1) == [("z", 0.5)]


def test_a_skipped_tag_does_not_move_the_threshold():
    assert annotate(RETRIEVED, skip={"sky", "sea"}) == []

// Lays pictures out in rows that fill the width, each at its own shape.

/** @typedef {{ left: number, top: number, width: number, height: number }} Box */

/**
 * `ratios` are widths over heights. Gives a box for each picture.
 * Unless `complete`, a last row that is not full is left out, so that more pictures move nothing.
 * @param {number[]} ratios @param {number} width @param {number} target the height to aim for
 * @param {number} gap @param {boolean} complete
 */
export function justify(ratios, width, target, gap, complete) {
  /** @type {Box[]} */
  const boxes = [];
  let [top, sum, start] = [0, 0, 0];

  /** @param {number} end @param {number} height */
  function place(end, height) {
    for (let left = 0; start < end; left += ratios[start++] * height + gap) {
      boxes.push({ left, top, width: ratios[start] * height, height });
    }
    [top, sum] = [top + height + gap, 0];
  }

  /** @param {number} total @param {number} pictures */
  const heightOf = (total, pictures) => (width - gap * (pictures - 1)) / total;
  ratios.forEach((ratio, index) => {
    const [before, after] = [
      heightOf(sum, index - start),
      heightOf(sum + ratio, index - start + 1),
    ];
    if (sum && before / target < target / after) place(index, before);
    sum += ratio;
  });
  if (complete && sum) place(ratios.length, Math.min(target, heightOf(sum, ratios.length - start)));
  return boxes;
}

/** The index of the first box that reaches below `y`.
 * @param {Box[]} boxes @param {number} y */
export function firstBelow(boxes, y) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].top + boxes[middle].height > y) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The index of the box in the next row up (-1) or down (1) that lies over or under this one.
 * @param {Box[]} boxes @param {number} index @param {number} direction */
export function neighbour(boxes, index, direction) {
  const { left, width, top } = boxes[index];
  let at = index;
  while (boxes[at]?.top === top) at += direction;
  if (!boxes[at]) return index;
  const middle = left + width / 2;
  /** @param {Box} box */
  const falls = (box) => (direction > 0 ? box.left + box.width < middle : box.left > middle);
  while (falls(boxes[at]) && boxes[at + direction]?.top === boxes[at].top) at += direction;
  return at;
}

// Keeps pictures that arrive out of a long list, which they would shift under the reader's pointer.

import { api } from "../api.js";

const LONG = 100;

export class Newcomers {
  /** How many are held back. */
  count = 0;
  /** The filter that leaves them out. @type {{ added_until?: number }} */
  filter = {};

  /** One page of a listing, without them.
   * @param {object} query @param {boolean} isFirstPage @returns {Promise<Api["Results"]>} */
  async list(query, isFirstPage) {
    const isHolding = "added_until" in this.filter;
    const answer = await api.read("/search", { ...query, ...this.filter });
    const total = answer.total ?? 0;
    if (!isFirstPage) return answer;
    if (isHolding && !total) return (this.admit(), this.list(query, true));
    if (isHolding) {
      const all = await api.read("/search", { ...query, offset: 0, k: 1 });
      this.count = Math.max((all.total ?? 0) - total, 0);
    } else if (total >= LONG) {
      const [newest] = (await api.get("/images", { k: 1 })).images;
      this.filter = { added_until: newest?.added };
    }
    return answer;
  }

  admit() {
    [this.count, this.filter] = [0, {}];
  }
}

// A Store answers questions about rows. Its index has what filters and sorting need, and the results
// themselves stay packed in blocks until one is shown or searched.

/** Unpacked blocks are kept up to this many characters of JSON. */
const KEPT_CHARACTERS = 200e6;

class Store {
  #blocks = [...document.querySelectorAll("script.results")];
  #unpacked = new Map();
  #room = KEPT_CHARACTERS;

  constructor(index) {
    this.index = index;
  }

  #block(place) {
    if (this.#unpacked.has(place)) return this.#unpacked.get(place);
    const [results, { characters }] = [unpack(this.#blocks[place]), this.index.blocks[place]];
    if (characters <= this.#room) {
      this.#room -= characters;
      this.#unpacked.set(place, results);
    }
    return results;
  }

  #placeOf(row) {
    return this.index.blocks.findLastIndex(({ start }) => start <= row);
  }

  /** The results of a few rows, in any order. */
  results(rows) {
    const places = rows.map((row) => this.#placeOf(row));
    const blocks = new Map([...new Set(places)].map((place) => [place, this.#block(place)]));
    return Promise.all(
      rows.map(async (row, at) => (await blocks.get(places[at]))[row - this.index.blocks[places[at]].start]),
    );
  }

  /** Those of `rows`, which ascend, that hold `text` in any letter case. It gives up once `signal` aborts. */
  async search(rows, text, signal) {
    const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
    const holds = (value) =>
      value != null && (typeof value === "object" ? Object.values(value).some(holds) : pattern.test(value));
    const graderHolds = ({ error, reason, logs, input, reference, details, parts }) =>
      [error, reason, logs, input, reference, details].some(holds) || Object.values(parts ?? {}).some(graderHolds);
    const found = [];
    let [results, start, end, rested] = [[], 0, 0, performance.now()];
    for (const row of rows) {
      if (row >= end) {
        if (performance.now() - rested > 30)
          rested = await new Promise((resume) => setTimeout(() => resume(performance.now())));
        if (signal.aborted) break;
        const place = this.#placeOf(row);
        [results, start] = [await this.#block(place), this.index.blocks[place].start];
        end = start + results.length;
      }
      const { output, reference, fields, error, graders } = results[row - start];
      const texts = [this.index.ids[row], output, reference, fields, error];
      if (texts.some(holds) || Object.values(graders).some(graderHolds)) found.push(row);
    }
    return found;
  }
}

// A stored number can have more digits than JavaScript keeps. Here such a number is a marked string:
// the game gets it rounded, and it is written back as it was unless the game changed it.
import { invalid } from "../errors.js";
import { checkDepth, type Container, faultOf, isContainer, mapMembers, member, pointer, sameMembers } from "../json.js";
import { randomKey } from "../retry.js";

const mark = randomKey();
const marked = new RegExp(`"${mark}(-?\\d[\\d.eE+-]*)"`, "g");
// Strings, punctuation and short numbers are passed over in long runs, and any other number is captured.
const runOrNumber = /(?:"[^"\\]*(?:\\.[^"\\]*)*"|[^"\d-]+|-?[\d.]{1,14}(?![\d.eE])){1,1000}|(-?\d[\d.eE+-]*)/g;

export function parseExact(text: string): unknown {
  return JSON.parse(text.replace(runOrNumber, (token, number?: string) => (number && mayRound(number) ? `"${mark}${token}"` : token)));
}

export function stringifyExact(value: unknown): string {
  return JSON.stringify(value).replace(marked, "$1");
}

function mayRound(token: string): boolean {
  return (token.length > 15 || /e[+-]?\d{3}/i.test(token)) && String(Number(token)) !== token;
}

function rounded(exact: unknown): unknown {
  return typeof exact === "string" && exact.startsWith(mark) ? Number(exact.slice(mark.length)) : exact;
}

/** Remembers the numbers that one transaction was given. */
export class Digits {
  readonly #originals = new Map<Container, Container>();
  /** The stored numbers behind each rounded one. */
  readonly #sources = new Map<number, Set<unknown>>();

  /** Returns a plain copy of what `parseExact` made. */
  round<V>(exact: V): V {
    if (isContainer(exact)) {
      const copy = mapMembers(exact, (child) => this.round(child));
      this.#originals.set(copy, exact);
      return copy as V;
    }
    const value = rounded(exact);
    if (typeof value === "number" && !Number.isSafeInteger(value)) this.#sources.set(value, (this.#sources.get(value) ?? new Set()).add(exact));
    return value as V;
  }

  /**
   * Returns a copy with the stored digits back, also in parts that have moved. Stood is what was in its place.
   * A part that the game left alone comes back as the stored one itself, so that nothing need look at it again.
   */
  restore(value: unknown, stood: unknown, keys: string[]): unknown {
    if (typeof value === "number") return rounded(stood) === value ? stood : this.#restoreMoved(value, keys);
    checkDepth(keys);
    if (!isContainer(value)) return value;
    const given = this.#originals.get(value);
    // What is not plain is left for checkJSON to refuse.
    if (!given && faultOf(value)) return value;
    const original = given ?? stood;
    const shifted = Array.isArray(original) && original.some((item, i) => !isContainer(item) && rounded(item) !== member(value, String(i)));
    const copy = mapMembers(value, (child, key) => {
      keys.push(key);
      // A copy of a list's item could be of any item, so its place says nothing.
      const placeless = shifted || (Array.isArray(value) && isContainer(child));
      const restored = this.restore(child, placeless ? undefined : member(original, key), keys);
      keys.pop();
      return restored;
    });
    return sameMembers(copy, original) ? original : copy;
  }

  #restoreMoved(value: number, keys: string[]): unknown {
    const [first = value, second] = this.#sources.get(value) ?? [];
    if (second === undefined) return first;
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    throw invalid(pointer(...keys), `several stored numbers round to ${String(value)}, so this one cannot be moved exactly; keep such ids as text`);
  }
}

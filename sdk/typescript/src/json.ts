import { invalid } from "./errors.js";

export type Container = Record<string, unknown>;

// A profile nests at most 64 deep, and a request wraps it in a few more.
const maxDepth = 80;

export function isContainer(value: unknown): value is Container {
  return typeof value === "object" && value !== null;
}

/** Reads a member, and never one of the prototype's, such as "constructor". */
export function member(value: unknown, key: string): unknown {
  const isListLength = key === "length" && Array.isArray(value);
  return isContainer(value) && Object.hasOwn(value, key) && !isListLength ? value[key] : undefined;
}

/** Copies a list or an object with each member changed. A key named "__proto__" stays a key. */
export function mapMembers(value: Container, change: (child: unknown, key: string) => unknown): Container {
  if (Array.isArray(value)) return [...(value as unknown[])].map((child, i) => change(child, String(i))) as unknown as Container;
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = change(copy[key], key);
  return copy;
}

/** Joins keys into a JSON Pointer. Use it for keys that may hold "/" or "~". */
export function pointer(...keys: (string | number)[]): string {
  return keys.map((key) => "/" + String(key).replaceAll("~", "~0").replaceAll("/", "~1")).join("");
}

export function keysOf(path: string): string[] {
  if (!/^(\/|$)/.test(path) || /~(?![01])/.test(path)) throw invalid("/path", `"${path}" is not a JSON Pointer such as /season/wins`);
  return path.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function valueAt(root: unknown, keys: readonly string[]): unknown {
  return keys.reduce(member, root);
}

/**
 * Refuses what JSON would drop or change. A member of an object that is undefined counts as absent.
 * What the value shares with a sound one, in the same place, is not looked at.
 */
export function checkJSON(value: unknown, keys: string[] = [], sound?: unknown): void {
  if (value === sound && sound !== undefined) return;
  checkDepth(keys);
  const fault = faultOf(value);
  if (fault) throw invalid(pointer(...keys), fault);
  if (!isContainer(value)) return;
  const isList = Array.isArray(value);
  for (const key of isList ? Array.from(value.keys(), String) : Object.keys(value)) {
    keys.push(key);
    if (!key.isWellFormed()) checkJSON(key, keys);
    if (isList || value[key] !== undefined) checkJSON(value[key], keys, member(sound, key));
    keys.pop();
  }
}

/** Returns a copy that later changes by the game do not reach. */
export function copyJSON(value: unknown): unknown {
  checkJSON(value, ["value"]);
  return structuredClone(value);
}

export function checkDepth(keys: readonly string[]): void {
  if (keys.length > maxDepth) throw invalid(pointer(...keys), "is nested too deeply, or holds itself");
}

/** Says why JSON cannot hold a value, without looking inside it. */
export function faultOf(value: unknown): string | false {
  switch (typeof value) {
    case "boolean":
      return false;
    case "number":
      return !Number.isFinite(value) && `JSON cannot hold ${String(value)}`;
    case "string":
      return !value.isWellFormed() && "holds half of a surrogate pair";
    case "object": {
      const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
      return !["Object", "Array", "Null"].includes(kind) && `JSON cannot hold this ${kind}`;
    }
    default:
      return `JSON cannot hold a value of type ${typeof value}`;
  }
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isContainer(a) || !isContainer(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], member(b, key)));
}

/** Returns a frozen copy of next, made of the parts of previous wherever they are equal. */
export function share<V>(previous: unknown, next: V): V {
  if (!isContainer(next) || next === previous) return next;
  const copy = mapMembers(next, (child, key) => share(member(previous, key), child));
  return (sameMembers(copy, previous) ? previous : Object.freeze(copy)) as V;
}

/** Says whether two values hold the very same members, without looking inside those. */
export function sameMembers(a: Container, b: unknown): boolean {
  if (!isContainer(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => a[key] === b[key] && Object.hasOwn(b, key));
}

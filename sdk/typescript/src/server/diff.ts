import { equal, isContainer, member, pointer } from "../json.js";
import type { Change } from "../patch.js";

/** Returns the patch that turns one value into another. */
export function diff(before: unknown, after: unknown, path = "", patch: Change[] = []): Change[] {
  if (before === after) return patch;
  if (Array.isArray(before) && Array.isArray(after)) {
    diffLists(before, after, path, patch);
  } else if (isContainer(before) && isContainer(after) && !Array.isArray(before) && !Array.isArray(after)) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const [old, value] = [member(before, key), member(after, key)];
      if (old === value) continue;
      if (value === undefined) patch.push({ op: "remove", path: path + pointer(key) });
      else if (old === undefined) patch.push({ op: "add", path: path + pointer(key), value });
      else diff(old, value, path + pointer(key), patch);
    }
  } else {
    patch.push({ op: "replace", path, value: after });
  }
  return patch;
}

// The equal ends are left alone, so that taking one item out of a long list is one change.
function diffLists(before: unknown[], after: unknown[], path: string, patch: Change[]): void {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && equal(before[start], after[start])) start++;
  while (start < oldEnd && start < newEnd && equal(before[oldEnd - 1], after[newEnd - 1])) [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  for (let i = start; i < newEnd; i++) {
    if (i < oldEnd) diff(before[i], after[i], path + pointer(i), patch);
    else patch.push({ op: "add", path: path + pointer(i), value: after[i] });
  }
  for (let i = oldEnd - 1; i >= newEnd; i--) patch.push({ op: "remove", path: path + pointer(i) });
}

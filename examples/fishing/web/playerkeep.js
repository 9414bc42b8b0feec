// Generated from sdk/typescript by npm run bundle. Do not edit.

// dist/errors.js
var PlayerkeepError = class extends Error {
  name = "PlayerkeepError";
  /** Stable, such as "insufficient" or "session_lost". */
  code;
  retryable;
  /** A JSON Pointer to the part of the request that is at fault. */
  field;
  /** A JSON Pointer to the part of the profile that is at fault. */
  path;
  retryAfterMs;
  constructor(problem, options) {
    super(problem.detail ?? problem.title ?? problem.code, options);
    this.code = problem.code;
    this.retryable = problem.retryable;
    this.field = problem.field;
    this.path = problem.path;
    this.retryAfterMs = problem.retry_after_ms;
  }
};
function refusal(code, detail) {
  return new PlayerkeepError({ code, detail, retryable: false });
}
function invalid(field, why) {
  return new PlayerkeepError({ code: "invalid_request", detail: `${field || "the value"}: ${why}`, field, retryable: false });
}
function unavailable(detail, cause) {
  return new PlayerkeepError({ code: "unavailable", detail, retryable: true }, { cause });
}
function hasCode(error, code) {
  return error instanceof PlayerkeepError && error.code === code;
}
var logError = (error) => {
  console.error("playerkeep:", error);
};

// dist/json.js
var maxDepth = 80;
function isContainer(value) {
  return typeof value === "object" && value !== null;
}
function member(value, key) {
  const isListLength = key === "length" && Array.isArray(value);
  return isContainer(value) && Object.hasOwn(value, key) && !isListLength ? value[key] : void 0;
}
function mapMembers(value, change) {
  if (Array.isArray(value))
    return [...value].map((child, i) => change(child, String(i)));
  const copy = { ...value };
  for (const key of Object.keys(copy))
    copy[key] = change(copy[key], key);
  return copy;
}
function pointer(...keys) {
  return keys.map((key) => "/" + String(key).replaceAll("~", "~0").replaceAll("/", "~1")).join("");
}
function keysOf(path) {
  if (!/^(\/|$)/.test(path) || /~(?![01])/.test(path))
    throw invalid("/path", `"${path}" is not a JSON Pointer such as /season/wins`);
  return path.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}
function valueAt(root, keys) {
  return keys.reduce(member, root);
}
function checkJSON(value, keys = [], sound) {
  if (value === sound && sound !== void 0)
    return;
  checkDepth(keys);
  const fault = faultOf(value);
  if (fault)
    throw invalid(pointer(...keys), fault);
  if (!isContainer(value))
    return;
  const isList = Array.isArray(value);
  for (const key of isList ? Array.from(value.keys(), String) : Object.keys(value)) {
    keys.push(key);
    if (!key.isWellFormed())
      checkJSON(key, keys);
    if (isList || value[key] !== void 0)
      checkJSON(value[key], keys, member(sound, key));
    keys.pop();
  }
}
function copyJSON(value) {
  checkJSON(value, ["value"]);
  return structuredClone(value);
}
function checkDepth(keys) {
  if (keys.length > maxDepth)
    throw invalid(pointer(...keys), "is nested too deeply, or holds itself");
}
function faultOf(value) {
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
function share(previous, next) {
  if (!isContainer(next) || next === previous)
    return next;
  const copy = mapMembers(next, (child, key) => share(member(previous, key), child));
  return sameMembers(copy, previous) ? previous : Object.freeze(copy);
}
function sameMembers(a, b) {
  if (!isContainer(b) || Array.isArray(a) !== Array.isArray(b))
    return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => a[key] === b[key] && Object.hasOwn(b, key));
}

// dist/events.js
var maxFrameBytes = 16384;
var numbers = {
  u8: { view: "Uint8", bytes: 1 },
  u16: { view: "Uint16", bytes: 2 },
  u32: { view: "Uint32", bytes: 4 },
  i8: { view: "Int8", bytes: 1 },
  i16: { view: "Int16", bytes: 2 },
  i32: { view: "Int32", bytes: 4 },
  f32: { view: "Float32", bytes: 4 },
  f64: { view: "Float64", bytes: 8 }
};
var EventCodec = class {
  name;
  id;
  fields;
  constructor(name, id, fields) {
    this.name = name;
    this.id = id;
    this.fields = fields;
  }
  encode(values) {
    const stray = Object.keys(values).find((name) => !this.fields.some((field) => field.name === name));
    if (stray !== void 0)
      throw invalid(pointer(stray), `is not a field of ${this.name}`);
    const writer = new Writer();
    writer.scalar("u16", this.id, "");
    for (const field of this.fields)
      writer.field(field, member(values, field.name) ?? void 0);
    return writer.finish();
  }
  decode(frame) {
    const reader = new Reader(frame);
    if (reader.scalar("u16") !== this.id)
      throw badFrame(`it is not the event ${this.name}`);
    const entries = this.fields.flatMap((field) => field.optional && !reader.scalar("bool") ? [] : [[field.name, reader.field(field)]]);
    reader.finish();
    return Object.fromEntries(entries);
  }
};
function decodeEvent(codecs, frame) {
  const id = new Reader(frame).scalar("u16");
  const codec = codecs.find((each) => each.id === id);
  if (!codec)
    throw badFrame(`no event has the id ${String(id)}; run playerkeep gen again`);
  return { name: codec.name, fields: codec.decode(frame) };
}
var badFrame = (why) => refusal("invalid_event", `an event frame was refused: ${why}`);
var tooLarge = () => refusal("too_large", `an event is at most ${String(maxFrameBytes)} bytes`);
var Writer = class {
  #view = new DataView(new ArrayBuffer(maxFrameBytes));
  #size = 0;
  field({ name, scalar, list, optional }, value) {
    const at = pointer(name);
    if (optional)
      this.scalar("bool", value !== void 0, at);
    if (value === void 0) {
      if (!optional)
        throw invalid(at, "is required");
    } else if (!list) {
      this.scalar(scalar, value, at);
    } else {
      if (!Array.isArray(value))
        throw invalid(at, "must be a list");
      this.#count(value.length);
      for (const [i, item] of value.entries())
        this.scalar(scalar, item, at + pointer(i));
    }
  }
  scalar(scalar, value, at) {
    if (scalar === "bool") {
      if (typeof value !== "boolean")
        throw invalid(at, "must be true or false");
      this.scalar("u8", Number(value), at);
    } else if (scalar === "string") {
      if (typeof value !== "string" || !value.isWellFormed())
        throw invalid(at, "must be well-formed text");
      const text = new TextEncoder().encode(value);
      this.#count(text.length);
      new Uint8Array(this.#view.buffer).set(text, this.#reserve(text.length));
    } else {
      if (typeof value !== "number")
        throw invalid(at, "must be a number");
      const { view, bytes } = numbers[scalar];
      const offset = this.#reserve(bytes);
      this.#view[`set${view}`](offset, value, true);
      const stored = this.#view[`get${view}`](offset, true);
      if (scalar.startsWith("f") ? !Number.isFinite(stored) : stored !== value)
        throw invalid(at, `${String(value)} does not fit ${scalar}`);
    }
  }
  finish() {
    return new Uint8Array(this.#view.buffer.slice(0, this.#size));
  }
  #count(count) {
    for (; count >= 128; count >>>= 7)
      this.#view.setUint8(this.#reserve(1), count | 128);
    this.#view.setUint8(this.#reserve(1), count);
  }
  #reserve(bytes) {
    if ((this.#size += bytes) > maxFrameBytes)
      throw tooLarge();
    return this.#size - bytes;
  }
};
var Reader = class {
  frame;
  #view;
  #offset = 0;
  constructor(frame) {
    this.frame = frame;
    if (frame.length > maxFrameBytes)
      throw tooLarge();
    this.#view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  }
  field({ scalar, list }) {
    return list ? Array.from({ length: this.#count() }, () => this.scalar(scalar)) : this.scalar(scalar);
  }
  scalar(scalar) {
    if (scalar === "string")
      return this.#text();
    const { view, bytes } = numbers[scalar === "bool" ? "u8" : scalar];
    const value = this.#view[`get${view}`](this.#take(bytes), true);
    if (scalar === "bool" ? value > 1 : !Number.isFinite(value))
      throw badFrame(`${String(value)} is not a valid ${scalar}`);
    return scalar === "bool" ? value === 1 : value;
  }
  finish() {
    if (this.#offset < this.frame.length)
      throw badFrame("it has bytes left over");
  }
  #text() {
    const bytes = this.frame.subarray(this.#take(this.#count()), this.#offset);
    try {
      return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch {
      throw badFrame("its text is not UTF-8");
    }
  }
  // No count that fits in a frame needs more than two bytes.
  #count() {
    const low = this.#view.getUint8(this.#take(1));
    if (low < 128)
      return low;
    const high = this.#view.getUint8(this.#take(1));
    if (high === 0 || high >= 128)
      throw badFrame("a length is padded or too long");
    return high << 7 | low & 127;
  }
  #take(bytes) {
    if ((this.#offset += bytes) > this.frame.length)
      throw badFrame("it is too short");
    return this.#offset - bytes;
  }
};

// dist/retry.js
var defaultRetryForMs = 3e4;
var leftToTheGame = /* @__PURE__ */ new Set(["cooldown", "session_held", "inbox_full"]);
var silentOnEarlierAttempts = /* @__PURE__ */ new Set(["unauthorized", "generation_mismatch", "internal", "unreadable"]);
function backoffMs(failures) {
  return Math.min(3e3, 100 * 2 ** failures) * (0.5 + Math.random() / 2);
}
function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
async function retrying(forMs, attempt, signal) {
  const deadline = performance.now() + forMs;
  for (let failures = 0, outcomeUnknown; ; failures++) {
    try {
      signal?.throwIfAborted();
      return await attempt(deadline - performance.now());
    } catch (error) {
      if (!(error instanceof PlayerkeepError))
        throw error;
      if (outcomeUnknown && (error === signal?.reason || silentOnEarlierAttempts.has(error.code))) {
        const detail = `an earlier attempt may have taken effect, and then: ${error.message}`;
        throw new PlayerkeepError({ code: "unavailable", detail, retryable: false }, { cause: error });
      }
      if (!error.retryable || leftToTheGame.has(error.code))
        throw error;
      if (error.code === "unavailable")
        outcomeUnknown = error;
      const waitMs = Math.max(error.retryAfterMs ?? 0, backoffMs(failures));
      if (performance.now() + waitMs >= deadline)
        throw outcomeUnknown ?? error;
      await sleep(waitMs, signal);
    }
  }
}
function randomKey() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
var Turns = class {
  #last = /* @__PURE__ */ new Map();
  take(name, job) {
    const result = (this.#last.get(name) ?? Promise.resolve()).then(job);
    const forget = () => {
      if (this.#last.get(name) === done)
        this.#last.delete(name);
    };
    const done = result.then(forget, forget);
    this.#last.set(name, done);
    return result;
  }
  /** Waits for the jobs that have been given so far. */
  async finished() {
    await Promise.all(this.#last.values());
  }
};

// dist/intents.js
var Intents = class {
  claim(calendar) {
    return this.call(`calendars/${encodeURIComponent(calendar)}/claim`);
  }
  calendar(calendar) {
    return this.call(`calendars/${encodeURIComponent(calendar)}`);
  }
  redeem(code) {
    return this.call("codes", { code });
  }
  async offers() {
    return (await this.call("offers")).offers;
  }
  buy(offer, { key = randomKey() } = {}) {
    return this.call(`offers/${encodeURIComponent(offer)}`, { key });
  }
  /** Runs a command that the game registered in Go. */
  command(name, args, { key = randomKey() } = {}) {
    return this.call(`commands/${encodeURIComponent(name)}`, { key, args });
  }
};

// dist/patch.js
function applyPatch(root, patch) {
  const copies = /* @__PURE__ */ new Set();
  const top = { root };
  for (const change of patch) {
    let parent = top;
    let key = "root";
    for (const next of keysOf(change.path)) {
      let child = member(parent, key);
      if (!isContainer(child))
        throw invalid(change.path, "has no parent");
      if (!copies.has(child))
        copies.add(child = parent[key] = Array.isArray(child) ? child.slice() : { ...child });
      [parent, key] = [child, next];
    }
    if (parent === top && change.op === "remove")
      throw invalid(change.path, "cannot be removed");
    applyChange(parent, key, change);
  }
  for (const copy of copies)
    Object.freeze(copy);
  return top.root;
}
function applyChange(parent, key, { op, path, value }) {
  if (!["add", "remove", "replace"].includes(op))
    throw invalid(path, `the op ${op} is not known`);
  if (op !== "remove" && value === void 0)
    throw invalid(path, "needs a value");
  const old = member(parent, key);
  if (op !== "add" && old === void 0)
    throw invalid(path, "does not exist");
  const frozen = share(op === "replace" ? old : void 0, value);
  if (Array.isArray(parent)) {
    if (old === void 0 && key !== String(parent.length))
      throw invalid(path, "is not a place in the list");
    parent.splice(Number(key), op === "add" ? 0 : 1, ...op === "remove" ? [] : [frozen]);
  } else if (op === "remove") {
    Reflect.deleteProperty(parent, key);
  } else {
    Object.defineProperty(parent, key, { value: frozen, writable: true, enumerable: true, configurable: true });
  }
}

// dist/preferences.js
var defaultPreferenceIntervalMs = 6e3;
var PreferenceWriter = class {
  intervalMs;
  write;
  onChange;
  #choices = /* @__PURE__ */ new Map();
  #turns = new Turns();
  #timer;
  constructor(intervalMs, write, onChange) {
    this.intervalMs = intervalMs;
    this.write = write;
    this.onChange = onChange;
  }
  /** The values that the server has not answered yet. */
  get unsaved() {
    return Array.from(this.#choices, ([name, { value }]) => [name, value]);
  }
  get idle() {
    return this.#timer === void 0 && this.#choices.size === 0;
  }
  /** Settles once this value, or one that took its place, has been saved or refused. */
  set(name, value) {
    checkJSON(value, [name]);
    const waiting = this.#choices.get(name);
    const choice = waiting?.begin ? waiting : this.#add(name);
    choice.value = share(void 0, value);
    if (this.#timer === void 0)
      this.#tick();
    this.onChange();
    return choice.saved;
  }
  /** Writes what is waiting now, for a player who is leaving. */
  async flush() {
    clearTimeout(this.#timer);
    this.#timer = void 0;
    for (const choice of this.#choices.values())
      choice.begin?.();
    await this.#turns.finished();
    this.onChange();
  }
  // Each name is a call of its own, so that a refused value does not take the others with it.
  #add(name) {
    const choice = { value: void 0, saved: Promise.resolve() };
    const save = async () => {
      try {
        await this.write({ [name]: choice.value });
      } finally {
        if (this.#choices.get(name) === choice)
          this.#choices.delete(name);
        this.onChange();
      }
    };
    choice.saved = new Promise((resolve) => {
      choice.begin = () => {
        choice.begin = void 0;
        resolve(this.#turns.take(name, save));
      };
    });
    this.#choices.set(name, choice);
    return choice;
  }
  #tick() {
    const waiting = [...this.#choices.values()].filter((choice) => choice.begin);
    for (const choice of waiting)
      choice.begin?.();
    this.#timer = waiting.length === 0 ? void 0 : setTimeout(() => {
      this.#tick();
      this.onChange();
    }, this.intervalMs);
  }
};

// dist/http.js
var silenceMs = 2e4;
function endpoint(url, route) {
  if (!/^https?:\/\/[^/?#]+[^?#]*$/.test(url))
    throw invalid("url", "must look like http://127.0.0.1:7420");
  return new URL(`${url.replace(/\/$/, "")}/v1/${route}`).href;
}
async function post(address, { body, credential, generation, timeoutMs = silenceMs, signal, parse = JSON.parse }) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (credential !== void 0)
    headers.set("Authorization", `Bearer ${credential}`);
  if (generation !== void 0)
    headers.set("Playerkeep-Generation", generation);
  const request = new AbortController();
  const abort = () => {
    request.abort();
  };
  const timer = timeoutMs < Infinity ? setTimeout(abort, timeoutMs) : void 0;
  signal?.addEventListener("abort", abort);
  let response, reply;
  try {
    response = await fetch(address, { method: "POST", headers, body, signal: request.signal });
    reply = parse(await response.text());
  } catch (cause) {
    signal?.throwIfAborted();
    throw unavailable(`Playerkeep did not answer at ${address}`, cause);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
  return unwrap({ status: response.status, body: reply });
}
function unwrap(result) {
  if (result.status >= 300)
    throw errorOf(result);
  return result.body;
}
function errorOf({ status, body }) {
  if (typeof member(body, "retryable") === "boolean")
    return new PlayerkeepError(body);
  return unavailable(`something other than Playerkeep answered ${String(status)}`);
}

// dist/client/calls.js
var maxCallBytes = 128 << 10;
var Calls = class {
  retryForMs;
  #attempts = /* @__PURE__ */ new Map();
  #life = new AbortController();
  #unfinished = /* @__PURE__ */ new Set();
  #send;
  #lastID = 0;
  constructor(retryForMs) {
    this.retryForMs = retryForMs;
  }
  async make(call, body) {
    checkJSON(body);
    const request = JSON.stringify({ call, body }).slice(1);
    const reply = retrying(this.retryForMs, (leftMs) => this.#attempt(request, leftMs), this.#life.signal);
    this.#unfinished.add(reply);
    return reply.finally(() => this.#unfinished.delete(reply));
  }
  answer(id, result) {
    this.#attempts.get(id)?.settle(result);
  }
  online(send) {
    this.#send = send;
    for (const attempt of this.#attempts.values()) {
      attempt.sent = true;
      send(attempt.text);
    }
  }
  offline() {
    this.#send = void 0;
  }
  async finished() {
    await Promise.allSettled(this.#unfinished);
  }
  /** Fails the calls that are under way, and all later ones. */
  fail(why) {
    this.#life.abort(why);
    const unknown = new PlayerkeepError({ code: "unavailable", detail: "the client closed before the answer came", retryable: false }, { cause: why });
    for (const { sent, settle } of this.#attempts.values())
      settle(sent ? unknown : why);
  }
  #attempt(request, leftMs) {
    const id = ++this.#lastID;
    const text = `{"type":"call","id":${String(id)},${request}`;
    if (new TextEncoder().encode(text).length > maxCallBytes)
      throw refusal("too_large", `a client's call is at most ${String(maxCallBytes)} bytes`);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        settle(unavailable("the server did not answer in time"));
      }, leftMs);
      const settle = (outcome) => {
        clearTimeout(timer);
        this.#attempts.delete(id);
        if (outcome instanceof Error)
          reject(outcome);
        else if (outcome.status >= 300)
          reject(errorOf(outcome));
        else
          resolve(outcome.body);
      };
      this.#attempts.set(id, { text, settle, sent: this.#send !== void 0 });
      this.#send?.(text);
    });
  }
};

// dist/client/websocket.js
var websocket_default = globalThis.WebSocket;

// dist/client/link.js
var closeUnauthorized = 4401;
var beatMs = 1e4;
var longestTimerMs = 2 ** 31 - 1;
var Link = class {
  source;
  generation;
  owner;
  #address;
  #life = new AbortController();
  #socket;
  #token;
  /** A replica is resumed only under a token that is known to be the same player's. */
  #mayResume = false;
  #renewal;
  #offered;
  #failures = 0;
  constructor(url, source, generation, owner) {
    this.source = source;
    this.generation = generation;
    this.owner = owner;
    this.#address = endpoint(url, "stream").replace("http", "ws");
    void this.#run();
  }
  send(text) {
    if (this.#socket?.readyState === websocket_default.OPEN)
      this.#socket.send(text);
  }
  close() {
    this.#life.abort();
    clearTimeout(this.#renewal);
  }
  get #closed() {
    return this.#life.signal.aborted;
  }
  async #run() {
    for (; ; ) {
      const why = await this.#connect().catch((cause) => cause instanceof PlayerkeepError ? cause : unavailable("could not connect", cause));
      if (this.#closed)
        return;
      const needsToken = hasCode(why, "unauthorized") && this.#token !== void 0 && typeof this.source !== "string";
      if (!needsToken && !why.retryable) {
        this.owner.failed(why);
        return;
      }
      if (needsToken)
        [this.#token, this.#mayResume] = [void 0, false];
      this.owner.offline(why);
      await sleep(Math.max(why.retryAfterMs ?? 0, backoffMs(this.#failures++)), this.#life.signal);
    }
  }
  /** Serves one socket, and returns why it ended. */
  async #connect() {
    if (!this.#closed)
      this.#token ??= await this.#fetchToken();
    if (this.#closed)
      return unavailable("the client is closed");
    const socket = this.#socket = new websocket_default(this.#address);
    socket.binaryType = "arraybuffer";
    return new Promise((resolve) => {
      let silentBeats = 0;
      const pulse = setInterval(() => {
        if (++silentBeats > 2)
          end(unavailable("the server has gone silent"));
        else if (silentBeats === 2)
          this.send('{"type":"ping","id":"ping"}');
      }, beatMs);
      const lost = () => {
        end(unavailable("the connection was lost"));
      };
      const end = (why) => {
        clearInterval(pulse);
        this.#life.signal.removeEventListener("abort", lost);
        socket.onopen = socket.onmessage = socket.onclose = null;
        socket.close();
        resolve(why);
      };
      this.#life.signal.addEventListener("abort", lost);
      socket.onopen = () => {
        const after = this.#mayResume ? this.owner.resumeAfter() : void 0;
        this.send(JSON.stringify({ type: "follow", id: "follow", token: this.#token, generation: this.generation, after }));
      };
      socket.onmessage = ({ data }) => {
        silentBeats = 0;
        try {
          if (typeof data === "string")
            this.#receive(JSON.parse(data), end);
          else
            this.owner.frame(new Uint8Array(data));
        } catch (cause) {
          end(unavailable("the replica is being repaired", cause));
        }
      };
      socket.onerror = () => void 0;
      socket.onclose = ({ code }) => {
        if (code === closeUnauthorized)
          end(refusal("unauthorized", "the token has expired"));
        else
          lost();
      };
    });
  }
  #receive(message, end) {
    switch (message.type) {
      case "ok":
        if (message.id === "auth")
          this.#token = this.#offered;
        if (message.id !== "follow")
          return;
        [this.#failures, this.#mayResume] = [0, true];
        this.owner.online();
        return;
      case "error":
      case "result":
        if (typeof message.id === "number" && message.status !== 401)
          this.owner.result(message.id, message);
        else if (message.id === "auth")
          this.owner.report(errorOf(message));
        else
          end(errorOf(message));
        return;
      default:
        this.owner.update(message);
    }
  }
  async #fetchToken() {
    const fetched = typeof this.source === "string" ? this.source : await this.source();
    const { token, expires_at = "" } = typeof fetched === "string" ? { token: fetched } : fetched;
    if (!token)
      throw refusal("unauthorized", "the token is empty");
    const leftMs = Date.parse(expires_at) - Date.now();
    clearTimeout(this.#renewal);
    if (leftMs > 500 && !this.#closed) {
      this.#renewal = setTimeout(() => void this.#renew().catch(this.owner.report), Math.min(leftMs * 0.75, longestTimerMs));
    }
    return token;
  }
  async #renew() {
    this.#offered = await this.#fetchToken();
    this.send(JSON.stringify({ type: "auth", id: "auth", token: this.#offered }));
  }
};

// dist/client/client.js
function connect(options) {
  return new Client(options);
}
var Client = class extends Intents {
  #snapshot = Object.freeze({ status: "connecting", state: void 0, preferences: void 0, error: void 0 });
  #savedPreferences;
  #needsSnapshot = true;
  #subscribers = /* @__PURE__ */ new Set();
  #eventListeners = /* @__PURE__ */ new Set();
  #writes = new Turns();
  #calls;
  #preferences;
  #link;
  #report;
  constructor({ url, token, game, generation, retryForMs = defaultRetryForMs, preferenceIntervalMs = defaultPreferenceIntervalMs, onError = logError }) {
    super();
    this.#report = onError;
    this.#calls = new Calls(retryForMs);
    this.#preferences = new PreferenceWriter(preferenceIntervalMs, (set) => this.call("preferences", { set }), () => {
      this.#publish();
    });
    const codecs = Object.values(game?.events ?? {});
    this.#link = new Link(url, token, generation, {
      resumeAfter: () => this.#needsSnapshot ? void 0 : this.#state?.seq,
      update: (update) => {
        this.#update(update);
      },
      frame: (frame) => {
        if (this.#eventListeners.size === 0)
          return;
        this.#guard(() => {
          const { name, fields } = decodeEvent(codecs, frame);
          for (const listener of [...this.#eventListeners])
            this.#guard(() => {
              listener(name, fields);
            });
        });
      },
      result: (id, result) => {
        this.#calls.answer(id, result);
      },
      online: () => {
        this.#calls.online((text) => {
          this.#link.send(text);
        });
        this.#publish({ status: "live", error: void 0 });
      },
      offline: (error) => {
        this.#calls.offline();
        this.#publish({ status: "connecting", error });
      },
      failed: (error) => {
        this.#end(error);
      },
      report: onError
    });
    page?.addEventListener("visibilitychange", this.#leave);
  }
  /** With `getSnapshot`, this is what React's `useSyncExternalStore` takes. It returns what unsubscribes. */
  subscribe = (listener) => listen(this.#subscribers, () => {
    listener();
  });
  getSnapshot = () => this.#snapshot;
  /** Resolves once the client is live, and rejects if it closes first. */
  ready() {
    return new Promise((resolve, reject) => {
      const check = () => {
        const { status, state, error } = this.#snapshot;
        if (status === "closed" && error)
          reject(error);
        else if (status === "live" && state)
          resolve(state);
        else
          return;
        stop();
      };
      const stop = this.subscribe(check);
      check();
    });
  }
  /** Reads a path of the profile from the replica. */
  get(path) {
    return valueAt(this.#state?.data, keysOf(path));
  }
  /** Calls the listener with the value at a path, if there is one, and again whenever anything in it differs. */
  watch(path, listener) {
    let seen;
    const check = () => {
      const value = this.get(path);
      if (value === seen)
        return;
      seen = value;
      listener(value);
    };
    check();
    return this.subscribe(check);
  }
  /** Listens for a typed event. Events are not stored, so those sent during an outage are missed. */
  on(event, listener) {
    return listen(this.#eventListeners, (name, fields) => {
      if (name === event)
        listener(fields);
    });
  }
  /** Writes a path that the config lists in `client_writable`. */
  async set(path, value, { key = randomKey() } = {}) {
    const body = { key, ops: [{ op: "set", path, value: copyJSON(value) }] };
    return this.#writes.take("", () => this.call("commit", body));
  }
  /** Shows a preference at once, and resolves when it is saved. Null goes back to the default. */
  async prefer(name, value) {
    if (this.#snapshot.status === "closed")
      throw this.#snapshot.error;
    return this.#preferences.set(name, value);
  }
  call(name, body = {}) {
    return this.#calls.make(name, body);
  }
  /** Saves the last preferences, lets the calls under way finish, and disconnects. */
  async close() {
    await Promise.all([this.#preferences.flush(), this.#writes.finished(), this.#calls.finished()]);
    this.#end(refusal("closed", "the client is closed"));
  }
  // Being hidden is the last that a page is sure to hear: a phone may end it with no other event.
  #leave = () => {
    if (page?.visibilityState === "hidden")
      void this.#preferences.flush();
  };
  get #state() {
    return this.#snapshot.state;
  }
  #end(error) {
    if (this.#snapshot.status === "closed")
      return;
    page?.removeEventListener("visibilitychange", this.#leave);
    this.#link.close();
    this.#calls.fail(error);
    void this.#preferences.flush();
    this.#publish({ status: "closed", error });
  }
  #update(update) {
    let state = this.#state;
    if (update.type === "patch") {
      if (state && update.seq <= state.seq)
        return;
      if (state?.seq !== update.seq - 1)
        throw new Error(`the commits before ${String(update.seq)} are missing`);
      this.#needsSnapshot = true;
      state = applyPatch(state, [...update.patch ?? [], { op: "replace", path: "/seq", value: update.seq }]);
      this.#needsSnapshot = false;
    } else {
      this.#savedPreferences = update.preferences ?? this.#savedPreferences;
      if (update.type === "snapshot")
        [state, this.#needsSnapshot] = [share(state, update.state), false];
    }
    this.#publish({ state });
  }
  #publish(changes = {}) {
    const last = this.#snapshot;
    const chosen = Object.fromEntries(this.#preferences.unsaved.filter(([, value]) => value !== null));
    const preferences = this.#savedPreferences && share(last.preferences, { ...this.#savedPreferences, ...chosen });
    const next = { ...last, ...changes, preferences };
    if (next.status === last.status && next.state === last.state && next.preferences === last.preferences && next.error === last.error)
      return;
    this.#snapshot = Object.freeze(next);
    for (const subscriber of [...this.#subscribers])
      this.#guard(subscriber);
  }
  #guard(listener) {
    try {
      listener();
    } catch (error) {
      this.#report(error);
    }
  }
};
var page = globalThis.document;
function listen(listeners, listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

// dist/client/login.js
var secretName = "playerkeep.guest";
function deviceSecret(storage = localStorage) {
  const secret = storage.getItem(secretName) ?? randomKey();
  storage.setItem(secretName, secret);
  return secret;
}
function forgetDeviceSecret(storage = localStorage) {
  storage.removeItem(secretName);
}
function guestLogin(url, secret = deviceSecret()) {
  return ask(url, "guests", { secret });
}
function signIn(url, jwt, guestSecret) {
  return ask(url, "sign-in", { guest_secret: guestSecret }, jwt);
}
async function ask(url, route, body, credential) {
  return await retrying(defaultRetryForMs, () => post(endpoint(url, route), { body: JSON.stringify(body), credential }));
}
export {
  Client,
  EventCodec,
  PlayerkeepError,
  applyPatch,
  connect,
  decodeEvent,
  deviceSecret,
  forgetDeviceSecret,
  guestLogin,
  pointer,
  signIn
};

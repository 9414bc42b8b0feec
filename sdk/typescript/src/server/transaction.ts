import { invalid, refusal } from "../errors.js";
import { checkJSON, isContainer, member, valueAt } from "../json.js";
import type { Amounts, GameTypes, Message, NameIn, Progress, State } from "../types.js";
import { diff } from "./diff.js";
import { Digits } from "./digits.js";

// Half of what a commit may hold. Past it, the whole profile is sent and the server finds the difference.
const maxChanges = 5000;

/** One commit in the making: all of it happens, or none. */
export interface Transaction<G extends GameTypes = GameTypes> {
  /** The profile. Change it freely: the difference is what is stored. */
  data: G["data"];
  readonly player: string;
  /** Shown in the ledger and the history. */
  reason?: string;
  /** Counts this transaction's grants, spends and sends. */
  balance(asset: G["asset"]): number;
  /** As it stood when the transaction began. With no XP it is level 1, and `to_next` is 0. */
  level<Track extends NameIn<G["tracks"]>>(track: Track, subject?: G["tracks"][Track]): Progress;
  grant(asset: G["asset"], amount: number): void;
  spend(asset: G["asset"], amount: number): void;
  addXP<Track extends NameIn<G["tracks"]>>(track: Track, amount: number, subject?: G["tracks"][Track]): void;
  /** Debits `give` and queues it for another player. With a `body` it waits as a message that can be declined. */
  send(to: string, gift: { give?: Amounts<G>; body?: object }): void;
  /** Takes a message, and credits what it carries. */
  consume(messageID: string): void;
  /** Sends a gift back, whole. */
  decline(messageID: string): void;
}

type Op = { op: string } & Record<string, unknown>;

export interface Commit {
  ops: Op[];
  reason?: string;
  if_seq?: number;
  if_data_seq?: number;
}

export class Draft<G extends GameTypes> implements Transaction<G> {
  data: G["data"];
  reason: string | undefined;
  readonly #digits = new Digits();
  readonly #ops: Op[] = [];
  readonly #balances: Map<string, number | undefined>;
  readonly #state: State;
  /** Makes the commit depend on balances and XP too, not on the profile alone. */
  #readsRules = false;
  #sealed = false;

  /** The state has exact digits. */
  constructor(readonly player: string, state: State) {
    this.#state = state;
    this.data = this.#digits.round<unknown>(state.data);
    this.#balances = new Map(Object.entries(state.balances));
  }

  balance(asset: string): number {
    this.#readsRules = true;
    return this.#balances.get(asset) ?? 0;
  }

  level(track: string, subject = "self"): Progress {
    this.#readsRules = true;
    return (valueAt(this.#state.xp, [track, subject]) as Progress | undefined) ?? { total: 0, level: 1, into_level: 0, to_next: 0 };
  }

  grant(asset: string, amount: number): void {
    this.#add({ op: "grant", asset, amount });
    this.#count(asset, amount);
  }

  spend(asset: string, amount: number): void {
    this.#add({ op: "spend", asset, amount });
    this.#count(asset, -amount);
  }

  addXP(track: string, amount: number, subject?: string): void {
    this.#add({ op: "xp", track, subject, amount });
  }

  send(to: string, { give, body }: { give?: Amounts; body?: object }): void {
    this.#add({ op: "send", to, give: give && { ...give }, body: this.#digits.restore(body, undefined, ["body"]) });
    for (const [asset, amount = 0] of Object.entries(give ?? {})) this.#count(asset, -amount);
  }

  consume(message: string): void {
    this.#add({ op: "consume", message });
  }

  decline(message: string): void {
    this.#add({ op: "decline", message });
  }

  /** Runs a handler on a message with exact digits, and consumes the message unless the handler settled it. */
  async handle(message: Message<G>, handler: (tx: Transaction<G>, message: Message<G>) => unknown): Promise<void> {
    await handler(this, this.#digits.round(message));
    // First, so that the handler can spend what the message brings.
    if (!this.#ops.some((op) => member(op, "message") === message.id)) this.#ops.unshift({ op: "consume", message: message.id });
  }

  /** Returns the ops, with the condition that what was read still stands. */
  seal(): Commit {
    this.#sealed = true;
    const { seq } = this.#state;
    const value = this.#digits.restore(this.data, this.#state.data, ["data"]);
    if (!isContainer(value) || Array.isArray(value)) throw invalid("/data", "must be an object");
    checkJSON(value, ["data"], this.#state.data);
    const patch = diff(this.#state.data, value);
    const write = patch.length > maxChanges ? { op: "set", path: "", value } : { op: "patch", patch };
    const ops = patch.length > 0 ? [write, ...this.#ops] : this.#ops;
    return { ops, reason: this.reason, if_data_seq: seq, if_seq: this.#readsRules ? seq : undefined };
  }

  #add(op: Op): void {
    if (this.#sealed) throw refusal("closed", "the transaction has ended; await everything inside its function");
    this.#ops.push(op);
  }

  #count(asset: string, amount: number): void {
    this.#balances.set(asset, (this.#balances.get(asset) ?? 0) + amount);
  }
}

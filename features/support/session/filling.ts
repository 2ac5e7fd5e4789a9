import { KNOWLEDGE, type RunningBot } from '../bot/bot.ts';
import { dayIn } from '../bot/dates.ts';
import type { Slot, SlotValue, Text } from '../bot/definition.ts';
import { asReply, show } from '../bot/replies.ts';
import { isTimeZone } from '../bot/schema.ts';
import { type Found, findValues, isSameValue, onlyValue, without } from '../bot/slots.ts';
import type { Ask } from '../intents/parts.ts';
import { intentCount } from '../metrics.ts';
import { isCorrection, onlyFramesValue } from '../wording/answers.ts';
import type { Chat } from './chat.ts';
import type { Request, Work } from './stored.ts';

const slotsOf = (bot: RunningBot, { intent }: Request) => Object.entries(bot.intents.get(intent)?.slots ?? {});

function emptySlots(bot: RunningBot, request: Request): [name: string, slot: Slot][] {
  return slotsOf(bot, request).filter(([name]) => request.slots[name] === undefined);
}

/** The slot to ask for next. */
export const missingSlot = (bot: RunningBot, request: Request) => emptySlots(bot, request)[0];

/** Fills requests' slots from one message. */
export class Filling {
  readonly #chat: Chat;
  readonly #work: Work;
  readonly #text: string;

  /** `text` is an earlier message, when this one only says which guess about it was right. */
  constructor(chat: Chat, work: Work, text = work.text) {
    this.#chat = chat;
    this.#work = work;
    this.#text = text.normalize('NFKC').trim();
  }

  /** Makes a request of each ask. A value in one part of the message serves the parts that have none. */
  open(asks: readonly Ask[]): Request[] {
    const requests = asks.map(({ intent, text }) => {
      const request: Request = { intent, slots: {} };
      this.#fill(request, text.normalize('NFKC'), this.#text);
      if (asks.length === 1) this.#recall(request);
      return request;
    });
    return this.#counted([...new Map(requests.map((request) => [JSON.stringify(request), request])).values()]);
  }

  /** The same requests again with this message's values, if it is nothing but those: "and 1002?" */
  followUp(answered: readonly Request[]): Request[] {
    const requests = answered.flatMap(({ intent, slots }) => {
      const request = { intent, slots: { ...slots } };
      if (!this.isBareValue(request)) return [];
      const given = slotsOf(this.#chat.bot, request).filter(([, slot]) => this.#wanted(slot, this.#text).length > 0);
      for (const [name] of given) delete request.slots[name];
      this.#fill(request, this.#text);
      return given.length > 0 ? request : [];
    });
    return this.#counted(requests);
  }

  /** Takes the message as the answer to the open question, or as a correction. False if it changes nothing. */
  answer(pending: readonly Request[], mayBeFreeText: boolean): boolean {
    const { bot } = this.#chat;
    const before = JSON.stringify(pending);
    const hasChanged = () => JSON.stringify(pending) !== before;
    const first = pending[0] as Request;
    const [name, slot] = missingSlot(bot, first) ?? [];
    // The other requests share the answer only if they would have asked the same question.
    const askers = name ? pending.filter((request) => missingSlot(bot, request)?.[0] === name) : [first];
    const isOwnWords = slot !== undefined && 'freeText' in slot;
    // A value may turn up in somebody's own words without being meant for another slot.
    if (!isOwnWords || isCorrection(this.#text) || this.isBareValue(first)) {
      for (const request of askers) this.#revise(request);
    } else if (this.#wanted(slot, this.#text).length > 0) {
      this.#fill(first, this.#text);
    }
    if (name && isOwnWords && mayBeFreeText && !hasChanged() && !this.#work.complaint) {
      this.#accept(first, name, slot, this.#work.text.trim());
    }
    return hasChanged();
  }

  /** True if the message is nothing but values for the request, whatever else their words could mean. */
  isBareValue(request: Request): boolean {
    const found = slotsOf(this.#chat.bot, request).flatMap(([, slot]) => findValues(slot, this.#text, this.#today));
    return found.length > 0 && onlyFramesValue(without(this.#text, found));
  }

  /** Whether these words name one of the slot's choices, for or against. */
  namesChoice(slot: Slot | undefined, text: string): boolean {
    return slot !== undefined && 'choices' in slot && findValues(slot, text.normalize('NFKC'), this.#today).length > 0;
  }

  #counted(requests: Request[]): Request[] {
    for (const { intent } of requests) {
      this.#chat.context.measure(intentCount, { intent: intent.startsWith(KNOWLEDGE) ? ':knowledge' : intent });
    }
    return requests;
  }

  #wanted(slot: Slot, text: string): Found[] {
    return findValues(slot, text, this.#today).filter(({ isRuledOut }) => !isRuledOut);
  }

  /** Empties the slots whose values are ruled out, fills the empty ones, and lets any value left replace an old one. */
  #revise(request: Request): void {
    const slots = slotsOf(this.#chat.bot, request);
    for (const [name, slot] of slots) {
      const isTakenBack = (found: Found) => found.isRuledOut && isSameValue(found.value, request.slots[name]);
      if (findValues(slot, this.#text, this.#today).some(isTakenBack)) delete request.slots[name];
    }
    const filled = slots.filter(([name]) => request.slots[name] !== undefined);
    const [rest = ''] = this.#fill(request, this.#text);
    const isNew = ({ value }: Found) => !Object.values(request.slots).some((held) => isSameValue(held, value));
    const rivals = filled
      .map(([name, slot]) => ({ name, slot, found: this.#wanted(slot, rest).filter(isNew) }))
      .filter(({ found }) => found.length > 0);
    for (const { name, slot, found } of rivals) {
      delete request.slots[name];
      const value = onlyValue(found);
      // Where a value fits two slots, both are asked for again.
      const isShared = rivals.some((other) => other.name !== name && other.found[0]?.start === found[0]?.start);
      if (value !== undefined && !isShared) this.#accept(request, name, slot, value);
    }
  }

  /** Gives the sources without the values that it took. */
  #fill(request: Request, ...sources: string[]): string[] {
    let texts = sources;
    for (const [name, slot] of emptySlots(this.#chat.bot, request)) {
      const finds = texts.map((text) => this.#wanted(slot, text));
      const value = onlyValue(finds.find((found) => found.length > 0) ?? []);
      if (value === undefined) continue;
      this.#accept(request, name, slot, value);
      texts = texts.map((text, index) => without(text, finds[index] ?? []));
    }
    return texts;
  }

  #recall(request: Request): void {
    for (const [name, slot] of emptySlots(this.#chat.bot, request)) {
      const value = this.#chat.session.remembered[name];
      if (!slot.remember || value === undefined || findValues(slot, this.#text, this.#today).length > 0) continue;
      // Another intent's slot of this name may hold another kind of value.
      if (Boolean(slot.date) === (typeof value === 'object')) this.#accept(request, name, slot, value);
    }
  }

  #accept(request: Request, name: string, slot: Slot, value: SlotValue): void {
    const { bot, session, languages } = this.#chat;
    const verdict: boolean | Text = slot.check ? slot.check(value as never) : true;
    if (verdict !== true) {
      this.#work.complaint = show(verdict ? asReply(verdict) : bot.texts.invalid, languages).text;
      return;
    }
    request.slots[name] = value;
    if (bot.rememberedSlots.has(name)) session.remembered[name] = value;
  }

  readonly #today = (): string => {
    const { timeZone } = this.#chat.session.context;
    return dayIn(isTimeZone(timeZone) ? timeZone : this.#chat.bot.timeZone, this.#work.sentAt);
  };
}

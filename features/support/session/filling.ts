import { KNOWLEDGE, type RunningBot } from '../bot/bot.ts';
import { dayIn } from '../bot/dates.ts';
import type { Slot, SlotValue, Text } from '../bot/definition.ts';
import { asReply, show } from '../bot/replies.ts';
import { isTimeZone } from '../bot/schema.ts';
import { findValues, onlyValue, without } from '../bot/slots.ts';
import type { Ask } from '../intents/parts.ts';
import { intentCount } from '../metrics.ts';
import type { Chat } from './chat.ts';
import type { Request, Work } from './stored.ts';

function emptySlots(bot: RunningBot, { intent, slots }: Request): [name: string, slot: Slot][] {
  return Object.entries(bot.intents.get(intent)?.slots ?? {}).filter(([name]) => slots[name] === undefined);
}

/** The slot to ask for next. */
export const missingSlot = (bot: RunningBot, request: Request) => emptySlots(bot, request)[0];

/** Fills requests' slots from one message. */
export class Filling {
  readonly #chat: Chat;
  readonly #work: Work;
  readonly #text: string;

  constructor(chat: Chat, work: Work) {
    this.#chat = chat;
    this.#work = work;
    this.#text = work.text.normalize('NFKC').trim();
  }

  /** Makes a request of each ask. A value in one part of the message serves the parts that have none. */
  open(asks: readonly Ask[]): Request[] {
    const requests = asks.map(({ intent, text }) => {
      const request: Request = { intent, slots: {} };
      this.#fill(request, text.normalize('NFKC'), this.#text);
      if (asks.length === 1) this.#recall(request);
      return request;
    });
    const distinct = [...new Map(requests.map((request) => [JSON.stringify(request), request])).values()];
    for (const { intent } of distinct) {
      this.#chat.context.measure(intentCount, { intent: intent.startsWith(KNOWLEDGE) ? ':knowledge' : intent });
    }
    return distinct;
  }

  /** Takes the message as the answer to the open question. False if it fills nothing. */
  answer(pending: readonly Request[], mayBeFreeText: boolean): boolean {
    const { bot } = this.#chat;
    const countEmpty = () => pending.flatMap((request) => emptySlots(bot, request)).length;
    const before = countEmpty();
    const [name, slot] = missingSlot(bot, pending[0] as Request) as [string, Slot];
    if (!('freeText' in slot)) {
      // The other requests share the answer only if they would have asked the same question.
      const askers = pending.filter((request) => missingSlot(bot, request)?.[0] === name);
      for (const request of askers) this.#fill(request, this.#text);
    } else if (mayBeFreeText) {
      this.#accept(pending[0] as Request, name, slot, this.#work.text.trim());
    }
    return countEmpty() < before;
  }

  /** True if the message is nothing but a value for the open question, whatever else its words could mean. */
  isBareValue(pending: readonly Request[]): boolean {
    const [, slot] = missingSlot(this.#chat.bot, pending[0] as Request) as [string, Slot];
    return !/[\p{L}\p{N}]/u.test(without(this.#text, findValues(slot, this.#text, this.#today)));
  }

  #fill(request: Request, ...sources: string[]): void {
    let texts = sources;
    for (const [name, slot] of emptySlots(this.#chat.bot, request)) {
      const finds = texts.map((text) => findValues(slot, text, this.#today));
      const value = onlyValue(finds.find((found) => found.length > 0) ?? []);
      if (value === undefined) continue;
      this.#accept(request, name, slot, value);
      texts = texts.map((text, index) => without(text, finds[index] ?? []));
    }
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

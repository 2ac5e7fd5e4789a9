// From a reply as adopters write it to what one customer is shown.
import { findFault } from '../../../index.ts';
import type { Question, Reply, RichReply, Text } from './definition.ts';
import { Failure } from './failure.ts';
import { inEveryLanguage, inLanguage } from './language.ts';
import { checkReply, isWebUrl } from './schema.ts';

const PLACEHOLDER = /\{([a-zA-Z]\w*(?:\.\w+)*)\}/g;
const MAX_SHOWN_BYTES = 32 * 1024;

export interface Shown {
  text: string;
  attachments?: { title: string; url: string }[];
  choices?: string[];
}

export const toRich = (reply: Reply): RichReply =>
  (typeof reply === 'object' && 'text' in reply ? reply : { text: reply }) as RichReply;

export function placeholdersOf(reply: Reply): string[] {
  const { text, attachments = [], choices = [] } = toRich(reply);
  return [text, ...choices, ...attachments.flatMap(({ title, url }) => [title, url])]
    .flatMap(inEveryLanguage)
    .flatMap((template) => [...template.matchAll(PLACEHOLDER)].map(([, path]) => path as string));
}

function valueAt(question: Question, path: string): string {
  let value: unknown = question;
  for (const name of path.split('.')) {
    value = Object.hasOwn(Object(value), name) ? (value as Record<string, unknown>)[name] : undefined;
  }
  if (path === 'user.name') value ??= '';
  if (['string', 'number', 'boolean'].includes(typeof value)) return String(value);
  throw new Failure('bad_reply', `The reply's {${path}} has no text or number to show.`);
}

/** With `question`, the reply is a template. Values go in once, so braces in them stay text. */
export function show(reply: Reply, languages: readonly string[], question?: Question): Shown {
  const fill = (template: string, encode = (value: string) => value) =>
    question ? template.replaceAll(PLACEHOLDER, (_, path) => encode(valueAt(question, path))) : template;
  const say = (text: Text) => fill(inLanguage(text, languages));
  const link = (template: string) => {
    const url = fill(template, /^\{[^{}]*\}$/.test(template) ? undefined : encodeURIComponent);
    if (isWebUrl(url)) return url;
    throw new Failure('bad_reply', 'An attachment does not link to an http or https URL.');
  };
  const { text, attachments, choices } = toRich(reply);
  const shown = {
    text: say(text),
    attachments: attachments?.map(({ title, url }) => ({ title: say(title), url: link(url) })),
    choices: choices?.map(say),
  };
  const fault = findFault(shown);
  if (fault) throw new Failure('bad_reply', `The reply${fault.path} ${fault.problem}.`);
  if (Buffer.byteLength(JSON.stringify(shown)) <= MAX_SHOWN_BYTES) return shown;
  throw new Failure('too_large', `The reply is over ${MAX_SHOWN_BYTES} bytes.`);
}

/** For what a function or a service gave. */
export function asReply(value: unknown): Reply {
  const fault = checkReply(value);
  if (fault) throw new Failure('bad_reply', `The reply ${fault.problem}.`);
  return value as Reply;
}

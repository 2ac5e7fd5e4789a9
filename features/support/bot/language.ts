import type { Text } from './definition.ts';

const HAN = /\p{sc=Han}/u;
const KANA = /[\p{sc=Hiragana}\p{sc=Katakana}]/u;
/** Codes such as AB-1234 or "ok" say nothing about the language. */
const LATIN_WORD = /(?<![\w@.-])\p{sc=Latin}{3,}(?![\w@-])/u;

/** `zh` of `zh-CN`. */
export const languageOfTag = (tag: unknown): string | undefined =>
  typeof tag === 'string' ? /^[a-z]{2,3}(?=$|[-_])/.exec(tag.toLowerCase())?.[0] : undefined;

/** Scripts tell Chinese from the rest. Among the rest, the language that the session began with decides. */
export function languageOf(text: string, current: string, first: string): string {
  if (KANA.test(text)) return 'ja';
  if (HAN.test(text)) return current === 'ja' ? current : 'zh';
  const usesHan = (language: string) => language === 'zh' || language === 'ja';
  if (!usesHan(current) || !LATIN_WORD.test(text)) return current;
  return usesHan(first) ? 'en' : first;
}

/** The first of these languages that the text has, or else its own first. */
export function inLanguage(text: Text, languages: readonly string[]): string {
  if (typeof text === 'string') return text;
  return (text[languages.find((language) => Object.hasOwn(text, language)) ?? ''] ?? Object.values(text)[0]) as string;
}

export const inEveryLanguage = (text: Text): string[] => (typeof text === 'string' ? [text] : Object.values(text));

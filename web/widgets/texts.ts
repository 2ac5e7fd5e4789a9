// The words that both widgets use.
import type { Failure } from '../shared/outbox.ts';

/** By an error's code, or by its code and the field at fault. */
export type ErrorTexts = Record<string, string | ((failure: Failure) => string)>;

export const commonEnglish = {
  locale: 'en',
  signIn: 'Sign in',
  signInRanOut: 'Your sign-in has run out.',
  signInUnknown: "We couldn't check whether you're signed in.",
  tryAgain: 'Try again',
  cancel: 'Cancel',
  edit: 'Edit',
  discard: 'Discard',
  loading: 'Loading…',
  reconnecting: 'Reconnecting…',
  more: 'More actions',
  tooLong: (limit: number) => `Please keep it to ${limit} characters.`,
  tooFast: (when: string) => `You're going too fast. Try again ${when}.`,
  waiting: {
    connection: 'Not sent yet. It will go by itself.',
    signIn: 'Not sent yet. It will go once you have signed in.',
    pace: "You're going fast. It will be sent within a minute.",
  },
  errors: {
    unreachable: "Can't reach the server. Check your connection and try again.",
    origin_not_listed: () =>
      `This site isn't set up yet. Its owner must add ${location.origin} to “origins” in Hubbub's config.`,
    unauthenticated: 'Please sign in to go on.',
    forbidden: "You don't have permission to do that.",
    not_for_guests: "Guests can't do that. Please sign in.",
    guests_off: "This site doesn't take guests. Please sign in.",
    not_found: 'That is no longer there.',
    conflict: 'That has changed meanwhile. Please try again.',
    too_busy: 'The server is busy. Please try again in a moment.',
    overloaded: 'The server is busy. Please try again in a moment.',
    switched_off: 'This is switched off for the moment.',
    body_too_large: 'That is too much to send at once.',
    invalid_request: "That can't be sent as it is.",
    'invalid_request body.text': "This text can't be sent. It is blank or too long, or has a broken character.",
    refused: "This site doesn't allow that.",
    other: 'Something went wrong. Please try again.',
  } satisfies ErrorTexts,
};

export type CommonTexts = typeof commonEnglish;

export const commonChinese: CommonTexts = {
  locale: 'zh',
  signIn: '登录',
  signInRanOut: '登录已过期。',
  signInUnknown: '暂时无法确认你的登录状态。',
  tryAgain: '重试',
  cancel: '取消',
  edit: '编辑',
  discard: '放弃',
  loading: '加载中…',
  reconnecting: '正在重新连接…',
  more: '更多操作',
  tooLong: (limit) => `请不要超过 ${limit} 个字符。`,
  tooFast: (when) => `操作太频繁，请${when}再试。`,
  waiting: {
    connection: '尚未发出，连接恢复后会自动发送。',
    signIn: '尚未发出，登录后会自动发送。',
    pace: '操作较频繁，将在一分钟内自动发送。',
  },
  errors: {
    unreachable: '无法连接服务器，请检查网络后重试。',
    origin_not_listed: () => `本站尚未完成设置。站长需把 ${location.origin} 加入 Hubbub 配置的“origins”。`,
    unauthenticated: '请先登录。',
    forbidden: '你没有权限执行此操作。',
    not_for_guests: '游客无法执行此操作，请先登录。',
    guests_off: '本站不接受游客，请先登录。',
    not_found: '该内容已不存在。',
    conflict: '内容已有变化，请重试。',
    too_busy: '服务器繁忙，请稍后重试。',
    overloaded: '服务器繁忙，请稍后重试。',
    switched_off: '此功能暂时关闭。',
    body_too_large: '内容太多，无法一次发送。',
    invalid_request: '内容有误，无法发送。',
    'invalid_request body.text': '这段文字无法发送：内容为空、过长或含有无效字符。',
    refused: '本站不允许此操作。',
    other: '出了点问题，请重试。',
  },
};

export const inLanguage = <Texts>(language: string, english: Texts, chinese: Texts): Texts =>
  /^zh\b/i.test(language) ? chinese : english;

function describeWait(locale: string, waitMs = 1000): string {
  const seconds = Math.ceil(waitMs / 1000);
  const [unit, length] =
    seconds > 5400 ? (['hour', 3600] as const) : seconds > 90 ? (['minute', 60] as const) : (['second', 1] as const);
  return new Intl.RelativeTimeFormat(locale).format(Math.ceil(seconds / length), unit);
}

/** A code that has no words here comes from the site's own check. Its own words are shown if they are in this language. */
export function describeError(texts: CommonTexts, error: unknown): string {
  const failure = error as Failure;
  const { code, message, field = '', status = 0, retryAfterMs } = failure;
  const errors: ErrorTexts = texts.errors;
  const known = [`${code} ${/^\w+\.\w+/.exec(field)}`, code].find((name) => Object.hasOwn(errors, name));
  const words = known && errors[known];
  if (words) return typeof words === 'string' ? words : words(failure);
  if (status === 429) return texts.tooFast(describeWait(texts.locale, retryAfterMs));
  if (status === 401) return texts.errors.unauthenticated;
  if (status < 400 || status >= 500 || code === 'bad_answer') return texts.errors.other;
  return /\p{sc=Han}/u.test(message) === (texts.locale === 'zh') ? message : texts.errors.refused;
}

// The words that both widgets use.
import { HubbubError } from '../client/index.ts';

export const commonEnglish = {
  locale: 'en',
  signIn: 'Sign in',
  tryAgain: 'Try again',
  loading: 'Loading…',
  reconnecting: 'Reconnecting…',
  more: 'More actions',
  tooLong: (limit: number) => `Please keep it to ${limit} characters.`,
  tooFast: (when: string) => `You're going too fast. Try again ${when}.`,
  errors: {
    unreachable: "Can't reach the server. Check your connection and try again.",
    unauthenticated: 'Please sign in to go on.',
    forbidden: "You don't have permission to do that.",
    other: 'Something went wrong. Please try again.',
  },
};

export type CommonTexts = typeof commonEnglish;

export const commonChinese: CommonTexts = {
  locale: 'zh',
  signIn: '登录',
  tryAgain: '重试',
  loading: '加载中…',
  reconnecting: '正在重新连接…',
  more: '更多操作',
  tooLong: (limit) => `请不要超过 ${limit} 个字符。`,
  tooFast: (when) => `操作太频繁，请${when}再试。`,
  errors: {
    unreachable: '无法连接服务器，请检查网络后重试。',
    unauthenticated: '请先登录。',
    forbidden: '你没有权限执行此操作。',
    other: '出了点问题，请重试。',
  },
};

export const inLanguage = <Texts>(language: string, english: Texts, chinese: Texts): Texts =>
  /^zh\b/i.test(language) ? chinese : english;

function describeWait(locale: string, waitMs: number): string {
  const seconds = Math.ceil(waitMs / 1000);
  const [unit, length] =
    seconds > 5400 ? (['hour', 3600] as const) : seconds > 90 ? (['minute', 60] as const) : (['second', 1] as const);
  return new Intl.RelativeTimeFormat(locale).format(Math.ceil(seconds / length), unit);
}

/** A refusal that has no words here, such as one from a site's own check, is shown as the server put it. */
export function describeError(texts: CommonTexts, error: unknown): string {
  const { errors } = texts;
  if (!(error instanceof HubbubError)) return errors.other;
  const { code, status = 0, retryAfterMs = 1000 } = error;
  if (Object.hasOwn(errors, code)) return errors[code as 'other'];
  if (status === 429) return texts.tooFast(describeWait(texts.locale, retryAfterMs));
  if (status === 401) return errors.unauthenticated;
  return status >= 400 && status < 500 ? error.message : errors.other;
}

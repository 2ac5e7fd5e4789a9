// What every bot understands and says before it is told anything. The phrases are model-written.
import type { Bot, Intent, Text } from './definition.ts';

export const HANDOFF = 'handoff';
export const NEVER_MIND = 'neverMind';
/** Passed over in a message that also asks for something. */
export const SMALL_TALK = ['greeting', 'thanks'];

const list = (phrases: string) => phrases.split(/\s*[|\n]\s*/);

export const DEFAULT_TEXTS: Required<NonNullable<Bot['texts']>> = {
  unsure: {
    en: "Sorry, I'm not sure what you mean. You can put it another way, or ask for a person.",
    zh: '抱歉，我不确定您的意思。您可以换个说法，或者转人工客服。',
  },
  guesses: {
    en: "Sorry, I'm not sure what you mean. Is it one of these?",
    zh: '抱歉，我不确定您的意思。您想问的是下面哪一项？',
  },
  notFound: { en: "Sorry, I couldn't find that.", zh: '抱歉，没有查到相关信息。' },
  invalid: { en: "Sorry, I can't use that.", zh: '抱歉，这个信息无法使用。' },
  help: {
    en: "That's all right. You can tell me once you have it, or a person can help you.",
    zh: '没关系。您可以找到后再告诉我，也可以转人工客服。',
  },
  confirm: { en: '{act}: shall I go ahead?', zh: '{act}：确认办理吗？' },
  yes: { en: 'Yes', zh: '是' },
  no: { en: 'No', zh: '否' },
  dropped: { en: "All right, I've dropped that.", zh: '好的，那就先不处理了。' },
  uncertain: {
    en: 'I sent this request: {act}. I have had no clear answer, so it may have gone through.',
    zh: '我已提交这个请求：{act}。目前没有收到明确的结果，它可能已经生效。',
  },
  failed: {
    en: "Sorry, I can't get you an answer right now. I'm passing you to a person, who will reply here.",
    zh: '抱歉，我暂时无法为您查询。正在为您转接人工客服，请稍候。',
  },
  handoff: { en: "I'm passing you to a person, who will reply here.", zh: '正在为您转接人工客服，请稍候。' },
  takenOver: { en: 'Another agent has taken over this chat.', zh: '本次会话已由另一位客服接手。' },
  idle: {
    en: 'This chat has closed because it went quiet. You can start a new one at any time.',
    zh: '由于长时间没有新消息，本次会话已结束。您可以随时发起新的会话。',
  },
  person: { en: 'Talk to a person', zh: '转人工' },
};

export const builtInIntents = (texts: Record<'handoff' | 'person' | 'dropped', Text>): Record<string, Intent> => ({
  greeting: {
    phrases: list(`hello | hi | hey | hi there | hello there | good morning | good afternoon | good evening
      anyone there? | help | hello again | hi, how are you | hello, I need help
      你好 | 您好 | 嗨 | 哈喽 | 在吗 | 有人吗 | 早上好 | 下午好 | 晚上好`),
    reply: {
      text: {
        en: 'Hello! How can I help? You can ask for a person at any time.',
        zh: '您好！请问有什么可以帮您？您也可以随时转人工客服。',
      },
      choices: [texts.person],
    },
  },
  thanks: {
    phrases: list(`thanks | thank you | thanks a lot | thank you very much | great, thanks | ok thanks | cheers | thx
      bye | goodbye | that's all, thanks | thanks for your help | thank you so much, that was really helpful
      perfect, many thanks | thanks, have a nice day | 太感谢了 | 谢谢您的帮助 | 明白了，谢谢 | 谢谢 | 谢谢你 | 多谢 | 非常感谢 | 好的谢谢 | 再见 | 拜拜`),
    reply: { en: 'Glad to help.', zh: '很高兴为您服务。' },
  },
  [HANDOFF]: {
    phrases: [
      ...(typeof texts.person === 'string' ? [texts.person] : Object.values(texts.person)),
      ...list(`agent | human | operator | representative | a real person please | I want to talk to a human
        can I speak to someone | connect me to an agent | let me speak with a live agent | get me a person
        customer service please | I need a human, not a bot | transfer me to your staff | speak to a manager
        get me someone from support | contact support | is there a human I can chat with
        put me through to somebody | I'd like an actual person | live chat with support staff | can a real human help me
        人工 | 人工客服 | 我要找人工客服 | 请帮我转接人工 | 找真人 | 我想和真人说话 | 联系客服 | 人工服务 | 有真人客服吗 | 接人工`),
    ],
    reply: { text: texts.handoff, handoff: true },
  },
  [NEVER_MIND]: {
    phrases: list(`never mind | nevermind | oh never mind that | forget it | forget about it | it doesn't matter
      don't bother | skip it | stop | no thanks | start over | 算了 | 算了吧 | 不用了 | 不查了 | 没事了 | 不问了`),
    reply: texts.dropped,
  },
});

/** Bare answers to a question, and openings that fit any request. Neither must pass for an intent. */
export const NO_REQUEST = list(`it is 12345 | it's 23456 | the number is 34567 | my order number is 45678 | 56789
  order 67890 | yes | no | ok | 是12345 | 号码是23456 | 我的订单号是34567 | 订单45678 | 是的 | 不是 | 好的
  I want to | I need a | can I get | can you | please | let me | tell me | it is a | 我要 | 我想 | 请帮我 | 可以吗`);

import { Icon } from '../shared/icon.tsx';
import { ErrorNotice } from '../shared/notice.tsx';
import type { Unsent } from '../shared/outbox.ts';
import { countCharacters } from '../shared/plain-text.ts';
import { type CommonTexts, describeError } from './texts.ts';
import type { Visitor } from './visitor.ts';

export function SignIn({ visitor, texts, prompt }: { visitor: Visitor; texts: CommonTexts; prompt: string }) {
  const { user, isUnknown, siteUserId } = visitor;
  const { signInUrl } = visitor.options;
  const hasRunOut = !user && !!siteUserId;
  return (
    <p class="sign-in">
      {isUnknown ? texts.signInUnknown : hasRunOut ? texts.signInRanOut : prompt}
      {signInUrl && !isUnknown ? (
        <a class="button primary" href={signInUrl}>
          {texts.signIn}
        </a>
      ) : (
        (isUnknown || hasRunOut) && (
          <button type="button" onClick={() => void visitor.check()}>
            {texts.tryAgain}
          </button>
        )
      )}
    </p>
  );
}

/** Shown only near the limit. */
export function Room({ text, limit }: { text: string; limit: number }) {
  const count = countCharacters(text);
  if (count < limit * 0.8) return null;
  return (
    <span class={count > limit ? 'room dangerous' : 'room'}>
      {count} / {limit}
    </span>
  );
}

/** Nothing, without an error. */
export function Failure({ error, texts, onRetry }: { error: unknown; texts: CommonTexts; onRetry?(): unknown }) {
  if (!error) return null;
  const notice = <ErrorNotice>{describeError(texts, error)}</ErrorNotice>;
  if (!onRetry) return notice;
  return (
    <div class="failure">
      {notice}
      <button type="button" onClick={onRetry}>
        {texts.tryAgain}
      </button>
    </div>
  );
}

interface DeliveryProps {
  message: Unsent<unknown>;
  texts: CommonTexts;
  onRetry(): void;
  /** Absent while the box holds something else. */
  onEdit?(): void;
  onDiscard(): void;
}

/** Under a message that has not gone: why, and what can be done. One that may yet arrive cannot be edited. */
export function Delivery({ message, texts, onRetry, onEdit, onDiscard }: DeliveryProps) {
  const { error, isRefused, lookalikes } = message;
  if (!error) return null;
  const why = error.status === 401 ? 'signIn' : error.status === 429 ? 'pace' : 'connection';
  const button = (label: string, onClick?: () => void) =>
    onClick && (
      <button type="button" class="quiet" onClick={onClick}>
        {label}
      </button>
    );
  return (
    <div class="delivery">
      {isRefused ? (
        <Failure error={error} texts={texts} />
      ) : (
        <p class="waiting" role="status">
          <Icon name="clock" />
          {texts.waiting[why]}
        </p>
      )}
      <div>
        {isRefused && button(texts.tryAgain, onRetry)}
        {!lookalikes && button(texts.edit, onEdit)}
        {button(texts.discard, onDiscard)}
      </div>
    </div>
  );
}

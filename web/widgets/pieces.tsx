import { countCharacters } from '../shared/plain-text.ts';
import type { CommonTexts } from './texts.ts';
import type { Visitor } from './visitor.ts';

export const SignIn = ({ visitor, texts, prompt }: { visitor: Visitor; texts: CommonTexts; prompt: string }) => (
  <p class="sign-in">
    {prompt}
    {visitor.signInUrl && (
      <a class="button primary" href={visitor.signInUrl}>
        {texts.signIn}
      </a>
    )}
  </p>
);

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

import type { ComponentChildren } from 'preact';
import { safeUrl, splitLinks } from './plain-text.ts';

/** Only its children, if the address is not safe. */
export function OutsideLink({ href, children }: { href: string | undefined; children: ComponentChildren }) {
  const url = safeUrl(href);
  if (!url) return children;
  return (
    <a href={url} target="_blank" rel="nofollow ugc noopener noreferrer">
      {children}
    </a>
  );
}

export const UserText = ({ text, isClamped }: { text: string; isClamped?: boolean }) => (
  <p class={isClamped ? 'text clamped' : 'text'} dir="auto">
    {splitLinks(text).map((piece) => (
      <OutsideLink href={piece.href}>{piece.text}</OutsideLink>
    ))}
  </p>
);

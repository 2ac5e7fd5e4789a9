import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';
import { safeUrl } from './plain-text.ts';

export interface Person {
  id: string;
  name?: string | null;
  picture?: string | null;
}

const hueOf = (id: string) => [...id].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0) * 47) % 360, 0);

/** Decoration: the name must stand beside it. */
export function Avatar({ person }: { person: Person | null | undefined }) {
  const [broken, setBroken] = useState<string>();
  const picture = safeUrl(person?.picture);
  const initial = /[\p{L}\p{N}]/u.exec(person?.name ?? '')?.[0].toUpperCase();
  if (picture && picture !== broken) {
    const onError = () => setBroken(picture);
    return <img class="avatar" src={picture} alt="" loading="lazy" referrerpolicy="no-referrer" onError={onError} />;
  }
  return (
    <span class={person ? 'avatar tinted' : 'avatar'} style={{ '--hue': hueOf(person?.id ?? '') }} aria-hidden="true">
      {initial ?? <Icon name="person" />}
    </span>
  );
}

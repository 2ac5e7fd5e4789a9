// The address holds the screen and what it shows, so any view can be linked to and reloaded.
import { Store } from '../shared/store.ts';

export type Query = Record<string, string | undefined>;
export const place = new Store();

/** Empty unless Hubbub is mounted in another app. */
const PREFIX = location.pathname.slice(0, location.pathname.lastIndexOf('/console'));
const HOME = `${PREFIX}/console`;
export const SERVER = location.origin + PREFIX;

export const currentScreen = (): string => location.pathname.slice(HOME.length + 1);
export const currentQuery = (): Query => Object.fromEntries(new URLSearchParams(location.search));

export function linkTo(screen: string, query: Record<string, string | null | undefined> = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `${HOME}/${screen}${search.size > 0 ? `?${search}` : ''}`;
}

export function go(address: string): void {
  history.pushState(null, '', address);
  place.changed();
}

export function followLinks(): void {
  addEventListener('popstate', () => place.changed());
  addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    const address = link?.getAttribute('href');
    if (!address?.startsWith(HOME) || link?.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(address);
  });
}

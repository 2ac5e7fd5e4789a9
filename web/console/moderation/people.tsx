import type { ItemOf } from '../../client/index.ts';
import { linkTo } from '../place.ts';

export type Person = ItemOf<'GET /v1/moderation/bans'>['user'];

/** Anyone can choose any name, so it never stands without the id. */
export const describePerson = ({ id, name }: Pick<Person, 'id' | 'name'>): string =>
  name && name !== id ? `${name} (${id})` : id;

export const PersonLink = ({ id, name, isGuest }: Pick<Person, 'id' | 'name'> & { isGuest?: boolean }) => (
  <span class="person">
    <a class="author" href={linkTo('search', { authorId: id })}>
      <bdi>{name ?? id}</bdi>
    </a>{' '}
    {isGuest && <span class="badge warning">guest</span>}{' '}
    {name && name !== id && (
      <code class="muted">
        <bdi>{id}</bdi>
      </code>
    )}
  </span>
);

import { useEffect, useRef, useState } from 'preact/hooks';
import { Avatar } from '../shared/avatar.tsx';
import { Icon } from '../shared/icon.tsx';
import { useStore } from '../shared/store.ts';
import { type About, account } from './account.ts';
import { Feedback } from './parts/feedback.tsx';
import { Form } from './parts/form.tsx';
import { Empty, Failure } from './parts/layout.tsx';
import { currentQuery, currentScreen, linkTo, place } from './place.ts';
import { visibleGroups } from './screens.ts';

const Brand = () => (
  <span class="brand">
    <Icon name="chat" />
    Hubbub
  </span>
);

function SignIn() {
  useEffect(() => {
    document.title = 'Sign in · Hubbub';
  }, []);
  return (
    <main class="sign-in">
      <div class="card">
        <Brand />
        <h1>Sign in to the console</h1>
        <p class="muted">Make a token where Hubbub runs, with the roles that you need, and paste it here.</p>
        <pre>{'hubbub token YOUR_NAME \\\n  --role admin \\\n  --role moderator \\\n  --role agent'}</pre>
        <Form onSubmit={({ token = '' }) => account.signIn(token.replace(/^Bearer\s+/i, '').replaceAll(/\s/g, ''))}>
          <label class="grow">
            Token
            <input name="token" type="password" autocomplete="off" required />
          </label>
          <button type="submit" class="primary">
            Sign in
          </button>
        </Form>
        <Failure error={account.error} />
      </div>
    </main>
  );
}

function Shell({ user }: Pick<About, 'user'>) {
  useStore(place);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const groups = visibleGroups();
  const screens = groups.flatMap((group) => group.screens);
  const screen = currentScreen() ? screens.find(({ name }) => name === currentScreen()) : screens[0];
  const title = screen?.title ?? 'No such screen';
  useEffect(() => {
    document.title = `${title} · Hubbub`;
    setMenuOpen(false);
    // Nothing else tells a screen reader that the page has changed, and the next Tab then skips the menu.
    heading.current?.focus();
  }, [title]);

  return (
    <div class="shell">
      <header class={isMenuOpen ? 'side open' : 'side'}>
        <div class="row spread">
          <Brand />
          <button type="button" class="menu-toggle" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
            Menu
            <Icon name="down" />
          </button>
        </div>
        <nav aria-label="Screens">
          {groups.map((group) => (
            <div key={group.title}>
              <p class="group">{group.title}</p>
              <ul aria-label={group.title}>
                {group.screens.map((each) => (
                  <li key={each.name}>
                    <a href={linkTo(each.name)} aria-current={each.name === screen?.name ? 'page' : undefined}>
                      {each.title}
                    </a>
                  </li>
                ))}
              </ul>
            </div>
          ))}
        </nav>
        <div class="who">
          <Avatar person={user} />
          <bdi class="grow cut" title={user.roles.join(', ')}>
            {user.name ?? user.id}
          </bdi>
          <button type="button" class="quiet" onClick={() => account.signOut()}>
            Sign out
          </button>
        </div>
      </header>
      <main class="stack">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {screen ? (
          <screen.View query={currentQuery()} />
        ) : (
          <Empty title="Nothing to show here">Your roles do not open this screen, or this app does not have it.</Empty>
        )}
        <Feedback />
      </main>
    </div>
  );
}

export function Console() {
  useStore(account);
  const { about, isChecking, error } = account;
  if (about) return <Shell key={about} user={about.user} />;
  return isChecking && !error ? null : <SignIn />;
}

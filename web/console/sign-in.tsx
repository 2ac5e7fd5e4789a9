import { useEffect } from 'preact/hooks';
import { Icon } from '../shared/icon.tsx';
import { account } from './account.ts';
import { takeValues } from './parts/form.tsx';
import { Failure } from './parts/layout.tsx';

export const Brand = () => (
  <span class="brand">
    <Icon name="chat" />
    Hubbub
  </span>
);

const TOKEN_COMMAND = [
  'npx --no -- hubbub token NAME',
  ...['admin', 'moderator', 'agent'].map((role) => `  --role ${role}`),
].join(' \\\n');

export function SignIn() {
  useEffect(() => {
    document.title = 'Sign in · Hubbub';
  }, []);
  function submit(event: SubmitEvent) {
    const { token = '' } = takeValues(event);
    void account.signIn(token.replace(/^Bearer\s+/i, '').replaceAll(/\s/g, ''));
  }
  return (
    <main class="sign-in">
      <div class="card">
        <Brand />
        <h1>Sign in to the console</h1>
        <p class="muted">
          Make a token in the folder where Hubbub runs, with the roles that you need, and paste it here.
        </p>
        <pre>{TOKEN_COMMAND}</pre>
        <form class="fields" onSubmit={submit}>
          <label class="grow">
            Token
            <input name="token" type="password" autocomplete="off" required />
          </label>
          <button type="submit" class="primary">
            Sign in
          </button>
        </form>
        <Failure error={account.error} />
      </div>
    </main>
  );
}

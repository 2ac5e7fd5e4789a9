import { type ComponentChildren, createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { currentScreen, go, linkTo, type Query } from '../place.ts';
import { type Done, useActing } from './action.tsx';
import { fieldOf } from './errors.ts';
import { useHeldButton } from './hold.ts';

const Submitting = createContext<{ isBusy: boolean; refusedField?: string }>({ isBusy: false });

/** Instead of the browser sending the form. Fields that are left empty are left out. */
export function takeValues(event: SubmitEvent): Query {
  event.preventDefault();
  const values = [...new FormData(event.currentTarget as HTMLFormElement)];
  return Object.fromEntries(
    values.map(([name, value]) => [name, (value as string).trim()]).filter(([, value]) => value),
  );
}

interface FormProps {
  children: ComponentChildren;
  onSubmit(values: Query, form: HTMLFormElement): Done | Promise<Done>;
}

/** An action with fields. */
export function Form({ children, onSubmit }: FormProps) {
  const { act, error, notice } = useActing();
  const [isBusy, setBusy] = useState(false);
  function submit(event: SubmitEvent) {
    const [values, form] = [takeValues(event), event.currentTarget as HTMLFormElement];
    if (isBusy) return;
    setBusy(true);
    void act(() => onSubmit(values, form)).then(() => setBusy(false));
  }
  return (
    <form class="fields" onSubmit={submit}>
      <Submitting.Provider value={{ isBusy, refusedField: fieldOf(error) }}>{children}</Submitting.Provider>
      {notice}
    </form>
  );
}

export const Submit = ({ look, children }: { look?: string; children: ComponentChildren }) => (
  <button type="submit" class={look} {...useHeldButton(useContext(Submitting).isBusy)}>
    {children}
  </button>
);

/** Puts its fields into the address. */
export const Filters = ({ verb, children }: { verb: string; children: ComponentChildren }) => (
  <form class="fields" onSubmit={(event) => go(linkTo(currentScreen(), takeValues(event)))}>
    {children}
    <button type="submit">{verb}</button>
  </form>
);

interface FieldProps {
  label: string;
  name: string;
  /** Where its first value comes from. */
  query?: Query;
  isRequired?: boolean;
  /** Labels by value, for a list to choose from. */
  choices?: Record<string, string>;
}

export function Field({ label, name, query, isRequired, choices }: FieldProps) {
  const value = query?.[name] ?? '';
  const isRefused = useContext(Submitting).refusedField === name;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch is one
    <label class={choices ? undefined : 'grow'}>
      {label}
      {choices ? (
        <select key={value} name={name}>
          {Object.entries(choices).map(([choice, text]) => (
            <option key={choice} value={choice} selected={choice === value}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <input
          key={value}
          name={name}
          defaultValue={value}
          required={isRequired}
          aria-invalid={isRefused}
          autocomplete="off"
        />
      )}
    </label>
  );
}

export const asChoices = (values: readonly string[]) => Object.fromEntries(values.map((value) => [value, value]));

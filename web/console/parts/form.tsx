import type { ComponentChildren } from 'preact';
import { currentScreen, go, linkTo, type Query } from '../place.ts';

interface FormProps {
  children: ComponentChildren;
  /** Fields that are left empty are left out. */
  onSubmit(values: Query, form: HTMLFormElement): unknown;
}

export function Form({ children, onSubmit }: FormProps) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const values = [...new FormData(form)].map(([name, value]) => [name, (value as string).trim()]);
    onSubmit(Object.fromEntries(values.filter(([, value]) => value)), form);
  }
  return (
    <form class="fields" onSubmit={submit}>
      {children}
    </form>
  );
}

/** Puts its fields into the address. */
export const Filters = ({ verb, children }: { verb: string; children: ComponentChildren }) => (
  <Form onSubmit={(values) => go(linkTo(currentScreen(), values))}>
    {children}
    <button type="submit">{verb}</button>
  </Form>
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
        <input key={value} name={name} defaultValue={value} required={isRequired} autocomplete="off" />
      )}
    </label>
  );
}

export const asChoices = (values: readonly string[]) => Object.fromEntries(values.map((value) => [value, value]));

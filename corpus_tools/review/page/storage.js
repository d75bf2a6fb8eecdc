// Values that last as long as this tab, through reloads.

/** Another start of the server has another address, and so other values. */
export function remembered(name, first) {
  const key = `${location.search} ${name}`;
  const value = JSON.parse(sessionStorage.getItem(key)) ?? first;
  const change = (act) => {
    const result = act(value);
    sessionStorage.setItem(key, JSON.stringify(value));
    return result;
  };
  return { value, change };
}

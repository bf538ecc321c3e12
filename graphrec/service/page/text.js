// Numbers and names, as the page words them.

export const number = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: 2, notation: value < 1e7 ? "standard" : "compact" });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (part, digits = 0) => `${(100 * part).toFixed(digits)}%`;

export const distance = (km) => (km < 0.995 ? `${Math.round(100 * km) * 10} m` : `${km.toFixed(1)} km`);

export const spoken = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, Math.max(most - 1, 1)).join("")}…` : text;
}

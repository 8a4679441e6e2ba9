// Show the section that the URL fragment names. Wide windows get links, and narrow ones a select.

import { createElement } from "./dom.js";

/** Build the navigation for `sections`, and call `onShow` with each section that becomes visible. */
export function startNavigation(sections, onShow) {
  const groups = [...Map.groupBy(sections, (section) => section.dataset.group)];
  const createLink = (section) => createElement("a", { href: `#${section.dataset.job}` }, section.ariaLabel);
  const createOption = (section) => new Option(section.ariaLabel, `#${section.dataset.job}`);
  const linkGroups = groups.map(([label, members]) =>
    createElement("div", {}, createElement("small", {}, label), ...members.map(createLink)),
  );
  const optionGroups = groups.map(([label, members]) => createElement("optgroup", { label }, ...members.map(createOption)));
  const select = createElement("select", { ariaLabel: "Job" }, ...optionGroups);
  select.addEventListener("change", () => (location.hash = select.value));
  const nav = document.querySelector("header nav");
  nav.append(...linkGroups, select);

  let currentSection;
  const showSection = () => {
    currentSection = sections.find((section) => location.hash === `#${section.dataset.job}`) ?? sections[0];
    for (const section of sections) section.hidden = section !== currentSection;
    select.value = `#${currentSection.dataset.job}`;
    for (const link of nav.querySelectorAll("a")) link.ariaCurrent = link.hash === select.value ? "page" : null;
    document.title = `${currentSection.ariaLabel} · exactstat`;
    onShow(currentSection);
  };
  addEventListener("hashchange", showSection);
  showSection();

  // A link within a result must not change the fragment, which names the job.
  document.querySelector("main").addEventListener("click", (event) => {
    const link = event.target.closest(".result a[href^='#']");
    if (!link) return;
    event.preventDefault();
    currentSection.querySelector(`[id="${CSS.escape(link.hash.slice(1))}"]`)?.scrollIntoView();
  });
}

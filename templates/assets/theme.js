// Not a module, so that it runs before the first paint and the page never flashes in the wrong theme.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const usual = () => (system.matches ? "dark" : "light");

  const show = (theme) => {
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("themechange"));
  };

  // A browser that blocks storage throws at any use of it. The choice then lasts for one page.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  const showSaved = () => show(withStorage((storage) => storage.getItem("wikic-theme")) ?? usual());
  showSaved();
  system.addEventListener("change", showSaved);
  addEventListener("storage", showSaved);

  addEventListener("click", (event) => {
    if (!event.target.closest(".switch-theme")) return;
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    // Switching back to the system's theme means following it again.
    withStorage((storage) =>
      theme === usual() ? storage.removeItem("wikic-theme") : storage.setItem("wikic-theme", theme),
    );
    show(theme);
  });
}

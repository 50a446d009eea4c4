// A JupyterLab extension. Shift+Enter holds the next cell still while a figure arrives above it,
// which pushes the figure off the top of a small screen. This brings it back.
{
  const reveal = (output, next) => {
    const screen = output.closest(".jp-WindowedPanel-outer")?.getBoundingClientRect()
    const { top, bottom } = next.getBoundingClientRect()
    if (!screen || bottom < screen.top || top > screen.bottom) return // the reader has moved on
    if (output.getBoundingClientRect().top < screen.top) output.scrollIntoView({ block: "start" })
  }

  const activate = (app) =>
    app.commands.commandExecuted.connect(async (_, { id, result }) => {
      if (id !== "notebook:run-cell-and-select-next") return
      const notebook = app.shell.currentWidget.content
      const next = notebook.activeCell
      const output = notebook.widgets[notebook.activeCellIndex - 1]?.outputArea?.node
      await result
      if (!output || notebook.activeCell !== next || notebook.mode !== "command") return
      const growth = new ResizeObserver(() => reveal(output, next.node))
      growth.observe(output) // a picture has no height until it is decoded
      setTimeout(() => growth.disconnect(), 2000)
    })

  // What JupyterLab's build tools would wrap a plugin in.
  const plugin = { id: "calib-helpers:reveal-output", autoStart: true, activate }
  window._JUPYTERLAB ??= {}
  window._JUPYTERLAB["calib-helpers"] = { init() {}, get: async () => () => plugin }
}

// Sets up the history page.

setUpCommands();
document.querySelectorAll(".device").forEach((section, at) => addHistoryTable(devices[at], section));
setUpDialog(["fault", "build", "device"]);
followAddress(() => drawDialog(cellOfAddress));

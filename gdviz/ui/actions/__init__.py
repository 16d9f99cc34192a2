"""What menus and buttons do: opening, saving, comparing and exporting."""

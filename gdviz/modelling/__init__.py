"""From a Table and Settings to a Run and a Model. The window, commands and API all come here."""

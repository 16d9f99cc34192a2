"""Terms in the sidebar: their list, the box to type one in, and a feature's menu of them."""

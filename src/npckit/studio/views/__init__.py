"""The pages of the studio. Each package has `open_page(session, member)`."""

"""The pages of the studio. Each package has `page(session, member)`."""

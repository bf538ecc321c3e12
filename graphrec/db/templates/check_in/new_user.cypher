// Someone's first check-in makes them a user.
MERGE {{user}}

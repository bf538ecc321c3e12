// The uniqueness constraints of graphrec's layout, which also index each id. `graphrec load` makes
// them. Run these if you fill the graph yourself.
CREATE CONSTRAINT graphrec_key_User_id IF NOT EXISTS FOR (n:User) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphrec_key_POI_id IF NOT EXISTS FOR (n:POI) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphrec_key_Category_name IF NOT EXISTS FOR (n:Category) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT graphrec_key_Area_id IF NOT EXISTS FOR (n:Area) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphrec_key_TimeSlot_name IF NOT EXISTS FOR (n:TimeSlot) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT graphrec_key_Item_id IF NOT EXISTS FOR (n:Item) REQUIRE n.id IS UNIQUE;

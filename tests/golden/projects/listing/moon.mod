name = "test/listing"

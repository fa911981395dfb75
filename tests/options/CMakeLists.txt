add_unit_test(parse)
add_unit_test(recipes)
add_unit_test(table)

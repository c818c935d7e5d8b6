jcl_add_test(settings_test SOURCES SettingsTest.cpp USES jcl_settings jcl_test_support)

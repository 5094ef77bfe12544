package io.tarry.server.settings;

/**
 * A setting as the operator gave it.
 *
 * @param origin where it was given, in words that can follow "from", such as "line 3 of server.properties"
 */
record GivenSetting(String name, String value, String origin) {}

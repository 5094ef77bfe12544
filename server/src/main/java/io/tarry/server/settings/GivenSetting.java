package io.tarry.server.settings;

/**
 * A setting as it was given.
 *
 * @param origin where, in words that can follow "from"
 */
record GivenSetting(String name, String value, String origin) {}

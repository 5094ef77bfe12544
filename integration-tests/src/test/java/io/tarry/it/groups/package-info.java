/**
 * Consumer groups as clients see them. What depends on the passing of time is tested in the coordinator, on a fake
 * clock.
 */
package io.tarry.it.groups;

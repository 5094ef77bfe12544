/** The launched broker's files: cleaning, a full disk, finding by key and the offline tools. */
package io.tarry.it.store;

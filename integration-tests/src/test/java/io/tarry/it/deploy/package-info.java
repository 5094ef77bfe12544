/** The archive, the image and the files in {@code deploy/}. */
package io.tarry.it.deploy;

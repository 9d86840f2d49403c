<Site BuildName="gcc" BuildStamp="10130612-1021-Experimental" Name="host">
<Notes><Note Name="notes.txt"><Text>A stamp from before 1970 gives no time.</Text></Note></Notes>
</Site>
